// Each line that starts with `//?` is a test: its outcome, text that the report must hold, and its steps.
public class Cistern {
    //@ public invariant 0 <= level && level <= 100;
    //@ public constraint fills >= \old(fills);
    //@ public initially fills == 0;
    private /*@ spec_public @*/ int level;
    private /*@ spec_public @*/ int fills;
    public int tag;

    //? skipped misses its precondition :: new Cistern(101)
    //@ requires 0 <= start && start <= 100;
    //@ ensures level == start;
    public Cistern(int start) { level = start; }

    //? failed initially fills == 0 :: new Cistern()
    public Cistern() { fills = 1; }

    //? passed :: c = new Cistern(0) ; c.fill(100)
    //? passed :: c = new Cistern(0) ; repeat 100 c.fill(1) ; c.fill(1) throws IllegalStateException
    //? passed :: c = new Cistern(1) ; c.fill(2147483647) ; c.fill(99)
    //? skipped fill(0) :: c = new Cistern(0) ; c.fill(0)
    //? skipped c.level == 3 :: c = new Cistern(0) ; c.fill(2) ; assume c.level == 3
    //? passed :: c = new Cistern(0) ; c.fill(3) ; assume c.level == 3 ; assume valid
    /*@ public normal_behavior
      @   requires 0 < litres && litres <= 100 - level;
      @   assignable level, fills;
      @   ensures level == \old(level) + litres;
      @ also public exceptional_behavior
      @   requires litres > 100 - level;
      @   assignable \nothing;
      @   signals_only IllegalStateException;
      @   signals (IllegalStateException e) e.getMessage().equals("full");
      @*/
    public void fill(int litres) {
        if (litres > 100 - level) throw new IllegalStateException("full");
        level += litres;
        fills++;
    }

    //? failed before: cistern{level=5, fills=0, tag=0} :: c = new Cistern(5) ; c.misbehave(0)
    //? failed its conjunct 2 is false :: c = new Cistern(5) ; c.misbehave(0)
    //? failed cistern.tag changed from 7 to 8 :: c = new Cistern(5) ; c.tag = 7 ; c.misbehave(1)
    //? failed invariant 0 <= level :: c = new Cistern(5) ; c.misbehave(2)
    //? failed constraint fills :: c = new Cistern(5) ; c.misbehave(3)
    //? failed it threw ArithmeticException :: c = new Cistern(5) ; c.misbehave(4)
    //? failed it threw ArithmeticException :: c = new Cistern(5) ; c.misbehave(4) throws ArithmeticException
    //? failed repeat 3 cistern.fill(1) :: c = new Cistern(5) ; repeat 3 c.fill(1) ; c.misbehave(0)
    /*@ public normal_behavior
      @   assignable level, fills;
      @   ensures level > 0 && level >= \old(level);
      @*/
    public void misbehave(int how) {
        if (how == 0) level--;
        if (how == 1) tag++;
        if (how == 2) level = 101;
        if (how == 3) fills--;
        if (how == 4) throw new ArithmeticException();
    }

    //? passed :: c = new Cistern(5) ; c.refuse(0) throws IllegalStateException
    //? failed it returned normally :: c = new Cistern(5) ; c.refuse(1) throws IllegalStateException
    //? failed signals_only :: c = new Cistern(5) ; c.refuse(2) throws IllegalStateException
    //? failed signals (RuntimeException) :: c = new Cistern(5) ; c.refuse(3)
    //? failed assignable level :: c = new Cistern(5) ; c.refuse(4)
    /*@ public exceptional_behavior
      @   assignable level;
      @   signals_only IllegalStateException;
      @   signals (RuntimeException) level == \old(level);
      @*/
    public void refuse(int how) {
        if (how == 1) return;
        if (how == 2) throw new IllegalArgumentException();
        if (how == 3) level = 0;
        if (how == 4) tag = 1;
        throw new IllegalStateException();
    }

    //? failed it threw IllegalStateException :: Cistern.lightweight(true)
    //? passed :: Cistern.lightweight(true) throws IllegalStateException
    //? passed :: Cistern.lightweight(false) throws IllegalStateException
    //@ ensures true;
    public static void lightweight(boolean fail) {
        if (fail) throw new IllegalStateException();
    }

    //? passed :: Cistern.either(true) ; unused = Cistern.either(true) ; new Cistern(1)
    //? skipped its result is needed :: n = Cistern.either(true) ; new Cistern(n)
    //? skipped its result is needed :: new Cistern(Cistern.either(true))
    //? passed :: c = new Cistern(Cistern.either(false)) ; assume c.level == 4
    //@ ensures \result == 4;
    public static short either(boolean fail) throws java.io.IOException {
        if (fail) throw new java.io.IOException();
        return 4;
    }

    //? passed :: c = new Cistern(5) ; c.overfill()
    //? skipped invariant 0 <= level :: c = new Cistern(5) ; c.overfill() ; c.misbehave(9)
    private /*@ helper @*/ void overfill() { level = 200; }
}
