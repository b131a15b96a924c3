import java.io.*;
import java.lang.reflect.*;
import java.util.*;

/**
 * Lets a test make objects, call the JDK and look at the results: one request and one answer a line.
 * A value is `null`, `Box:text`, or `@identity`, which an answer follows with `:class`.
 */
public class JdkProbe {
    static final List<Object> objects = new ArrayList<>();
    static final Map<Object, Integer> identities = new IdentityHashMap<>();
    static final List<Class<?>> PRIMITIVES = List.of(
        boolean.class, byte.class, short.class, char.class, int.class, long.class, float.class, double.class);

    public static void main(String[] arguments) throws Exception {
        Locale.setDefault(Locale.ROOT);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            Deque<String> words = new ArrayDeque<>(Arrays.asList(line.split(" ")));
            String answer;
            try {
                answer = answer(words.pop(), words);
            } catch (InvocationTargetException thrown) {
                answer = "threw " + thrown.getCause().getClass().getName();
            } catch (ReflectiveOperationException missing) {
                answer = "missing";
            }
            System.out.println(answer);
        }
    }

    static String answer(String request, Deque<String> words) throws ReflectiveOperationException {
        switch (request) {
            case "string": return written(text(words));
            case "literal": return written(text(words).intern());
            case "array": return written(array(type(words.pop()), words));
            case "contents": return contents(read(words.pop()));
            case "extends": return "" + type(words.pop()).isAssignableFrom(type(words.pop()));
            case "constant": return written(type(words.pop()).getField(words.pop()).get(null));
            case "static": return "" + Modifier.isStatic(member(words).getModifiers());
            default: return call(member(words), words);
        }
    }

    static String text(Deque<String> units) {
        StringBuilder text = new StringBuilder();
        units.forEach(unit -> text.append((char) Integer.parseInt(unit)));
        return text.toString();
    }

    static Object array(Class<?> element, Deque<String> words) {
        Object array = Array.newInstance(element, words.size());
        for (int i = 0; !words.isEmpty(); i++) Array.set(array, i, read(words.pop()));
        return array;
    }

    static Executable member(Deque<String> words) throws ReflectiveOperationException {
        Class<?> owner = type(words.pop());
        String name = words.pop();
        Class<?>[] parameters = new Class<?>[Integer.parseInt(words.pop())];
        for (int i = 0; i < parameters.length; i++) parameters[i] = type(words.pop());
        return name.equals("new") ? owner.getConstructor(parameters) : owner.getMethod(name, parameters);
    }

    static String call(Executable member, Deque<String> words) throws ReflectiveOperationException {
        Object receiver = read(words.pop());
        Object[] arguments = words.stream().map(JdkProbe::read).toArray();
        if (member instanceof Constructor) return written(((Constructor<?>) member).newInstance(arguments));
        Object result = ((Method) member).invoke(receiver, arguments);
        // A contract takes equal calls to give one string, where the JDK makes one for each.
        return written(result instanceof String && !identities.containsKey(result) ? ((String) result).intern() : result);
    }

    /** The characters, elements or keys and values. */
    static String contents(Object object) {
        List<Object> parts = new ArrayList<>();
        if (object instanceof CharSequence) object.toString().chars().forEach(unit -> parts.add((char) unit));
        if (object instanceof Collection) parts.addAll((Collection<?>) object);
        if (object instanceof PriorityQueue) parts.sort(null);
        if (object instanceof Optional) parts.add(((Optional<?>) object).orElse(null));
        if (object instanceof Map) ((Map<?, ?>) object).forEach((key, value) -> Collections.addAll(parts, key, value));
        for (int i = 0; object.getClass().isArray() && i < Array.getLength(object); i++) parts.add(Array.get(object, i));
        StringJoiner line = new StringJoiner(" ");
        parts.forEach(part -> line.add(written(part)));
        return line.toString();
    }

    /** An object's class or, if the JDK hides that, its interface. */
    static Class<?> shownClass(Object object) {
        Class<?> own = object.getClass();
        if (Modifier.isPublic(own.getModifiers()) && own.getEnclosingClass() == null) return own;
        return List.<Class<?>>of(List.class, Set.class, Collection.class, Map.class, Map.Entry.class, Object.class)
            .stream().filter(known -> known.isInstance(object)).findFirst().get();
    }

    static Class<?> type(String name) throws ClassNotFoundException {
        if (name.endsWith("[]")) return Array.newInstance(type(name.substring(0, name.length() - 2)), 0).getClass();
        for (Class<?> primitive : PRIMITIVES) if (primitive.getName().equals(name)) return primitive;
        return Class.forName(name);
    }

    static Object read(String word) {
        if (word.equals("null")) return null;
        if (word.startsWith("@")) return objects.get(Integer.parseInt(word.substring(1)));
        String text = word.substring(word.indexOf(':') + 1);
        switch (word.substring(0, word.indexOf(':'))) {
            case "Boolean": return Boolean.valueOf(text);
            case "Byte": return Byte.valueOf(text);
            case "Short": return Short.valueOf(text);
            case "Character": return (char) Integer.parseInt(text);
            case "Integer": return Integer.valueOf(text);
            case "Long": return Long.valueOf(text);
            case "Float": return Float.valueOf(text);
            default: return Double.valueOf(text);
        }
    }

    static String written(Object value) {
        if (value == null) return "null";
        String box = value.getClass().getSimpleName() + ":";
        if (value instanceof Character) return box + (int) (Character) value;
        if (value instanceof Float || value instanceof Double) return box + ((Number) value).doubleValue();
        if (value instanceof Number || value instanceof Boolean) return box + value;
        if (identities.putIfAbsent(value, objects.size()) == null) objects.add(value);
        return "@" + identities.get(value) + ":" + shownClass(value).getCanonicalName();
    }
}
