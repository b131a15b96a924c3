package jmlanim.driver;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToIntBiFunction;
import java.util.stream.Collectors;

/** The class that is driven, as a test in its package sees it, and the material for its arguments. */
final class Subject {
    /** What a guard gives. Anything else counts the conjuncts that hold. */
    static final int ADMITTED = Integer.MAX_VALUE, PERHAPS = ADMITTED - 1, HOPELESS = -1;

    final Class<?> type;
    final List<Executable> makers;
    final Set<String> names = new TreeSet<>();
    final Map<String, List<Executable>> methods = new HashMap<>();
    final List<Field> fields = new ArrayList<>();
    final Map<Type, Type> bindings = new HashMap<>();
    final List<Double> numbers = new ArrayList<>();
    final List<Long> wholes = new ArrayList<>();
    final List<String> strings = new ArrayList<>();

    private final List<Class<?>> neighbours = new ArrayList<>();
    private final ToIntBiFunction<String, Object[]> guards;
    private final Map<Executable, String> keys = new HashMap<>();
    private final Map<Class<?>, List<Executable>> known = new HashMap<>();

    /** A constant is a number, or a string after a quotation mark. */
    @SuppressWarnings("unchecked")
    Subject(String name, String guardClass, List<String> classes, List<String> constants) throws Exception {
        type = Class.forName(name);
        guards = (ToIntBiFunction<String, Object[]>) Class.forName(guardClass).getConstructor().newInstance();
        for (String each : classes) neighbours.add(Class.forName(each, false, type.getClassLoader()));
        for (String each : constants) {
            if (each.startsWith("\"")) strings.add(each.substring(1));
            else if (each.contains(".")) numbers.add(Double.valueOf(each));
            else wholes.add(Long.valueOf(each));
        }
        Map<String, Method> signatures = new TreeMap<>();
        for (Class<?> each = type; each != null; each = each.getSuperclass()) survey(each, signatures);
        for (Method each : type.getMethods()) offer(each, signatures);
        for (Method each : signatures.values()) {
            boolean isStatic = Modifier.isStatic(each.getModifiers());
            names.add(isStatic ? "static " + each.getName() : each.getName());
            if (!isStatic) methods.computeIfAbsent(each.getName(), absent -> new ArrayList<>()).add(each);
        }
        makers = makersOf(type);
    }

    private void survey(Class<?> each, Map<String, Method> signatures) {
        if (each.getGenericSuperclass() instanceof ParameterizedType) {
            Type[] given = ((ParameterizedType) each.getGenericSuperclass()).getActualTypeArguments();
            for (int i = 0; i < given.length; i++) bindings.put(each.getSuperclass().getTypeParameters()[i], given[i]);
        }
        if (each.getClassLoader() == null) return;
        for (Method method : each.getDeclaredMethods()) offer(method, signatures);
        for (Field field : each.getDeclaredFields()) {
            field.setAccessible(true);
            if (!Modifier.isStatic(field.getModifiers())) fields.add(field);
        }
        fields.sort(Comparator.comparing(Field::toString));
    }

    private void offer(Method method, Map<String, Method> signatures) {
        if (canCall(method)) signatures.putIfAbsent(signature(method), method);
    }

    private boolean canCall(Executable member) {
        if (member.isSynthetic() || !sees(member.getModifiers(), member.getDeclaringClass())) return false;
        for (Class<?> each : member.getParameterTypes()) {
            if (!sees(each.getModifiers(), each.isArray() ? each.getComponentType() : each)) return false;
        }
        if (member.getDeclaringClass().getClassLoader() != null) member.setAccessible(true);
        return true;
    }

    private boolean sees(int modifiers, Class<?> owner) {
        return Modifier.isPublic(modifiers) || !Modifier.isPrivate(modifiers) && packageOf(owner).equals(packageOf(type));
    }

    private static String packageOf(Class<?> type) {
        return type.getName().substring(0, type.getName().lastIndexOf('.') + 1);
    }

    /** Its constructors, or else its static factories, or else those of the classes below it. */
    List<Executable> makersOf(Class<?> wanted) {
        if (!known.containsKey(wanted)) {
            List<Executable> found = ownMakers(wanted);
            for (Class<?> each : found.isEmpty() ? neighbours : new ArrayList<Class<?>>()) {
                if (wanted.isAssignableFrom(each)) found.addAll(ownMakers(each));
            }
            // Reflection lists members in no fixed order, and a seed has to mean one sequence.
            found.sort(Comparator.comparing(Executable::getParameterCount).thenComparing(Executable::toString));
            known.put(wanted, found);
        }
        return known.get(wanted);
    }

    /** Never of the JDK's classes, whose constructors may open files or sockets. */
    private List<Executable> ownMakers(Class<?> made) {
        List<Executable> found = new ArrayList<>();
        if (made.getClassLoader() == null || !sees(made.getModifiers(), made)) return found;
        boolean inner = made.isMemberClass() && !Modifier.isStatic(made.getModifiers());
        if (!inner && !Modifier.isAbstract(made.getModifiers())) {
            Arrays.stream(made.getDeclaredConstructors()).filter(this::canCall).forEach(found::add);
        }
        for (Method each : found.isEmpty() ? made.getDeclaredMethods() : new Method[0]) {
            if (Modifier.isStatic(each.getModifiers()) && each.getReturnType() == made && canCall(each)) found.add(each);
        }
        return found;
    }

    /** How close the receiver and the arguments come to meeting the precondition. */
    int fit(Executable member, Object receiver, Object[] arguments) {
        String key = keys.computeIfAbsent(member, each -> each.getDeclaringClass().getName() + "#" + signature(each));
        Object[] all = new Object[arguments.length + 1];
        all[0] = receiver;
        System.arraycopy(arguments, 0, all, 1, arguments.length);
        return guards.applyAsInt(key, all);
    }

    private static String signature(Executable member) {
        String types = Arrays.stream(member.getParameterTypes()).map(Class::getSimpleName).collect(Collectors.joining(", "));
        return (member instanceof Method ? member.getName() : "new") + "(" + types + ")";
    }

    /** As a test in this package spells it. */
    String nameOf(Class<?> named) {
        String name = named.getCanonicalName(), own = packageOf(type);
        Class<?> base = named;
        while (base.isArray()) base = base.getComponentType();
        return packageOf(base).equals(own) || packageOf(base).equals("java.lang.") ? name.substring(packageOf(base).length()) : name;
    }
}
