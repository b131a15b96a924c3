package jmlanim.driver;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One object, and the calls that it gets. */
final class Scene {
    private static final int ATTEMPTS_AN_ARGUMENT = 80, ATTEMPTS_TO_CREATE = 30;

    final Subject subject;
    /** For each call: the declarations that it needs, then the call itself. */
    final List<String> statements = new ArrayList<>();
    /** The arguments so far. A call may need one again, as `remove` needs what `add` got. */
    final List<Value> earlier = new ArrayList<>();
    Object object;
    /** A precondition could not be evaluated. */
    boolean unsure;
    private int variables;

    Scene(Subject subject) {
        this.subject = subject;
    }

    char create(long seed) {
        Draws draws = new Draws(this, seed);
        for (int attempt = 0; attempt < ATTEMPTS_TO_CREATE; attempt++, draws.widen()) {
            Value made = make(subject.type, draws, 0);
            if (made != null) {
                object = made.object;
                statements.addAll(Arrays.asList("", made.text));
                return 'R';
            }
        }
        return 'S';
    }

    /** A new object of the program's class, or null if this attempt fails. */
    Value make(Class<?> type, Draws draws, int depth) {
        List<Executable> makers = subject.makersOf(type);
        if (makers.isEmpty()) return null;
        Executable maker = draws.among(makers);
        Value[] arguments = admitted(maker, null, draws, depth + 1);
        if (arguments == null) return null;
        String owner = subject.nameOf(maker.getDeclaringClass());
        String text = (maker instanceof Method ? owner + "." + maker.getName() : "new " + owner) + listed(maker, arguments);
        try {
            Object made = maker instanceof Method
                ? ((Method) maker).invoke(null, Value.objects(arguments)) : ((Constructor<?>) maker).newInstance(Value.objects(arguments));
            return made == null ? null : new Value(made, text, true);
        } catch (ReflectiveOperationException | LinkageError refused) {
            return null;
        }
    }

    char call(String name, long seed) {
        Draws draws = new Draws(this, seed);
        Method method = (Method) draws.among(subject.methods.get(name));
        Value[] arguments = admitted(method, object, draws, 0);
        if (arguments == null) {
            statements.addAll(Arrays.asList("", ""));
            return 'S';
        }
        StringBuilder declarations = new StringBuilder();
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i].fresh) {
                String variable = "argument" + ++variables;
                Class<?> type = Draws.erased(method.getGenericParameterTypes()[i], subject);
                declarations.append(subject.nameOf(type) + " " + variable + " = " + arguments[i].text + ";\n");
                arguments[i] = arguments[i].in(variable, type);
            }
            earlier.add(arguments[i]);
        }
        statements.addAll(Arrays.asList(declarations.toString(), name + listed(method, arguments)));
        try {
            method.invoke(object, Value.objects(arguments));
            return 'R';
        } catch (InvocationTargetException thrown) {
            return Arrays.asList(arguments).contains(Value.NULL) ? 'N' : 'T';
        } catch (IllegalAccessException closed) {
            return 'S';
        } finally {
            Thread.interrupted();
        }
    }

    /** Draws again one argument at a time, and keeps what meets no fewer conjuncts of the precondition. */
    private Value[] admitted(Executable member, Object receiver, Draws draws, int depth) {
        Type[] types = member.getGenericParameterTypes();
        Value[] best = new Value[types.length];
        for (int i = 0; i < types.length; i++) best[i] = draws.of(types[i], depth);
        int fit = subject.fit(member, receiver, Value.objects(best));
        if (fit == Subject.HOPELESS) return null;
        for (int attempt = 0; attempt < ATTEMPTS_AN_ARGUMENT * types.length && fit < Subject.PERHAPS; attempt++) {
            Value[] next = best.clone();
            if (attempt % types.length == 0) draws.widen();
            next[attempt % types.length] = draws.of(types[attempt % types.length], depth);
            int nextFit = subject.fit(member, receiver, Value.objects(next));
            if (nextFit >= fit) {
                best = next;
                fit = nextFit;
            }
        }
        unsure |= fit == Subject.PERHAPS;
        return fit < Subject.PERHAPS ? null : best;
    }

    /** With casts where Java might choose another overload. */
    private String listed(Executable member, Value[] arguments) {
        List<String> texts = new ArrayList<>();
        boolean alone = (member instanceof Method && object != null ? subject.methods.getOrDefault(member.getName(), new ArrayList<>())
            : subject.makersOf(member.getDeclaringClass())).size() == 1;
        for (int i = 0; i < arguments.length; i++) {
            Class<?> type = Draws.erased(member.getGenericParameterTypes()[i], subject);
            Object given = arguments[i].object;
            boolean plain = arguments[i].declared != null ? arguments[i].declared == type
                : alone || type.isPrimitive() || given != null && given.getClass() == type;
            texts.add(plain ? arguments[i].text : "(" + subject.nameOf(type) + ") " + arguments[i].text);
        }
        return "(" + String.join(", ", texts) + ")";
    }
}
