package jmlanim.agent;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What woven code calls. A send leaves a notice for its thread, and the receive writes both down. So the calls
 * of a synchronized method are recorded in the order in which they got the lock. Where there is no object, a
 * sender is the Class.
 */
public final class Recorder {
    private static final Map<String, Site> UNWOVEN = new ConcurrentHashMap<>();
    private static final ThreadLocal<Strand> STRANDS = new ThreadLocal<Strand>() {
        @Override
        protected Strand initialValue() {
            return new Strand();
        }
    };

    /** A thread, with the call that it is about to enter. */
    static final class Strand {
        int number;
        Site site;
        Object sender;
        Object receiver;
        /** In place of the receiver, for a call that is already recorded and whose entry may never be seen. */
        WeakReference<Object> settled;

        void expect(Site site, Object sender, Object receiver) {
            this.site = site;
            this.sender = sender;
            this.receiver = receiver;
            settled = null;
        }
    }

    private Recorder() {}

    public static void hooked(String className, String signature) {
        Type.HOOKED.add(className + "." + signature);
    }

    public static void send(Object receiver, Object sender, int number) {
        if (receiver == null) return;
        Site site = Site.numbered(number);
        Type type = Type.of(receiver.getClass());
        if (!type.watches[site.method]) return;
        Strand strand = STRANDS.get();
        sender = Type.principal(sender);
        if (!site.continues && type.reports(site.signature)) {
            strand.expect(site, sender, receiver);
            return;
        }
        if (!site.continues) Journal.call(strand, site, sender, typeOf(sender), receiver, type);
        strand.expect(site, null, null);
        strand.settled = new WeakReference<>(receiver);
    }

    /** Before a constructor or a static method. */
    public static void announce(Object sender, int number) {
        STRANDS.get().expect(Site.numbered(number), Type.principal(sender), null);
    }

    /** What a method reference holds on to as its sender: the object only if that is the receiver too. */
    public static Object senderOfReference(Object receiver, Object sender) {
        sender = Type.principal(sender);
        return sender == receiver || sender instanceof Class ? sender : sender.getClass();
    }

    /** After a call that continues another. */
    public static void resume() {
        STRANDS.get().expect(null, null, null);
    }

    public static void receive(Object receiver, int method) {
        Type type = Type.of(receiver.getClass());
        if (!type.watches[method]) return;
        Strand strand = STRANDS.get();
        boolean sent = strand.site != null && strand.site.method == method;
        if (sent && strand.settled != null && strand.settled.get() == receiver) strand.expect(null, null, null);
        else enter(strand, sent && strand.receiver == receiver, receiver, receiver.getClass(), method);
    }

    public static void receiveStatic(Class<?> owner, int method) {
        Strand strand = STRANDS.get();
        boolean sent = strand.site != null && strand.site.method == method && strand.sender != null;
        if (Type.of(owner).watches[method]) enter(strand, sent && strand.receiver == null, null, owner, method);
        else strand.expect(null, null, null);
    }

    /** From each constructor, once the superclass's has returned. The first report of an object counts. */
    public static void created(Object made) {
        Type type = Type.of(made.getClass());
        Strand strand = STRANDS.get();
        if (type.watches[Watch.NEW] && Journal.isNew(made)) {
            boolean sent = strand.site != null && strand.site.method == Watch.NEW && strand.site.owner.equals(type.name);
            enter(strand, sent, made, made.getClass(), Watch.NEW);
        }
        strand.expect(null, null, null);
    }

    private static void enter(Strand strand, boolean sent, Object receiver, Class<?> owner, int method) {
        Site site = strand.site;
        Object sender = strand.sender;
        strand.expect(null, null, null);
        if (!sent) {
            StackTraceElement caller = caller(Type.of(owner), method == Watch.NEW ? "<init>" : Watch.METHODS.get(method));
            String key = method + " " + caller;
            Class<?> calling = classNamed(caller.getClassName(), owner.getClassLoader());
            if (!UNWOVEN.containsKey(key)) {
                boolean isStatic = Census.isStatic(calling, Site.enclosing(caller.getMethodName()));
                UNWOVEN.putIfAbsent(key, new Site(method, "", "", caller.getFileName(), caller.getLineNumber(), false, isStatic));
            }
            site = UNWOVEN.get(key);
            boolean inherited = receiver != null && Type.of(owner).foreignSupertypes.contains(caller.getClassName());
            sender = inherited && !(receiver instanceof Thread) ? receiver : Type.principal(calling);
        }
        Journal.call(strand, site, sender, typeOf(sender), receiver, Type.of(owner));
    }

    /** For a call through reflection or the JDK: the nearest code of the program, or code that the callee inherits. */
    private static StackTraceElement caller(Type callee, String method) {
        StackTraceElement[] stack = new Throwable().getStackTrace();
        int at = 0;
        while (at < stack.length && stack[at].getClassName().equals(Recorder.class.getName())) at++;
        at++;
        while (at < stack.length && stack[at].getMethodName().equals(method)
            && callee.superclasses.contains(stack[at].getClassName()) && !Watch.isForeign(stack[at].getClassName())) at++;
        if (at < stack.length && callee.foreignSupertypes.contains(stack[at].getClassName())) return stack[at];
        while (at < stack.length && Watch.isForeign(stack[at].getClassName())) at++;
        return at < stack.length ? stack[at] : new StackTraceElement("java.lang.Thread", "run", null, 0);
    }

    private static Class<?> classNamed(String name, ClassLoader near) {
        for (ClassLoader loader : new ClassLoader[] {near, Thread.currentThread().getContextClassLoader()}) {
            Class<?> found = Census.load(name, loader);
            if (found != null) return found;
        }
        return Object.class;
    }

    private static Type typeOf(Object sender) {
        return Type.of(sender instanceof Class ? (Class<?>) sender : sender.getClass());
    }
}
