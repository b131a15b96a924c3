import java.util.ArrayList;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Reaches a Lamp in every way that Java has. Each `says` names the call that has to be recorded next. */
public class Calls {
    static void says(String call) { System.out.println(call); }

    public static void main(String[] arguments) throws Exception {
        new Room().visit();
    }
}

interface Lamp {
    void on();

    default void off() { }

    default long dim(long level, double rate, String why) { return level; }
}

class Bulb implements Lamp, Comparable<Bulb> {
    Bulb() { this(1); }

    Bulb(int watts) { }

    public void on() { }

    public int compareTo(Bulb other) { return 0; }

    static Bulb spare() { return null; }

    @Override
    public int hashCode() { throw new IllegalStateException("a recorder must not ask"); }

    @Override
    public boolean equals(Object other) { throw new IllegalStateException("a recorder must not ask"); }
}

class Led extends Bulb {
    @Override
    public void on() { super.on(); }
}

class Blinker extends Bulb {
    @Override
    public void on() { off(); }
}

class Broken extends Bulb {
    @Override
    public void on() { throw new IllegalStateException(); }
}

class Radio {
    void on() { }
}

class Room {
    Consumer<Lamp> switcher() { return Lamp::on; }

    void visit() throws Exception {
        Calls.says("Room Bulb new");
        Bulb bulb = new Bulb();
        Calls.says("Room Bulb on");
        bulb.on();
        Calls.says("Room Bulb off");
        bulb.off();
        Calls.says("Room Bulb dim");
        if (bulb.dim(1L << 40, 0.5, "dusk") != 1L << 40) throw new AssertionError();
        new Radio().on();

        Calls.says("Room Led new");
        Lamp led = new Led();
        Calls.says("Room Led on");
        led.on();
        Calls.says("Room Blinker new");
        Lamp blinker = new Blinker();
        Calls.says("Room Blinker on");
        Calls.says("Blinker Blinker off");
        blinker.on();

        Calls.says("Room Bulb on");
        Runnable bound = bulb::on;
        bound.run();
        Calls.says("Room Led on");
        Consumer<Lamp> unbound = Lamp::on;
        Arrays.asList(led).forEach(unbound);
        Calls.says("Room Bulb off");
        Arrays.asList(bulb).forEach(each -> each.off());
        Calls.says("Room Bulb new");
        Supplier<Bulb> maker = Bulb::new;
        maker.get();
        Calls.says("Room Bulb on");
        new Runnable() {
            public void run() { bulb.on(); }
        }.run();
        Calls.says("Room Bulb off");
        new Runnable() {
            public void run() {
                new Runnable() {
                    public void run() { bulb.off(); }
                }.run();
            }
        }.run();
        if (switcher() != switcher()) throw new AssertionError("the reference has lost its identity");

        Calls.says("Room Bulb on");
        Lamp.class.getMethod("on").invoke(bulb);
        Calls.says("Room Bulb compareTo");
        Comparable<Bulb> bridged = bulb;
        bridged.compareTo(bulb);
        Calls.says("Room Bulb compareTo");
        new ArrayList<>(Arrays.asList(bulb, bulb)).sort(null);
        Calls.says("Room Bulb spare");
        Bulb.spare();

        Calls.says("Room Room on");
        Lamp lambda = () -> { };
        lambda.on();

        Calls.says("Room Broken new");
        Lamp broken = new Broken();
        Calls.says("Room Broken on");
        try {
            broken.on();
        } catch (IllegalStateException expected) {
            Calls.says("Room Bulb off");
            bulb.off();
        }
        try {
            Bulb.class.cast(null).on();
        } catch (NullPointerException expected) {
            Calls.says("Room Bulb off");
            bulb.off();
        }

        Calls.says("Room Bulb on");
        Thread other = new Thread(bulb::on, "night light");
        other.start();
        other.join();
    }
}
