package jmlanim.driver;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** Arguments from a seed: small ones, and those near the program's constants and the object's fields. */
final class Draws {
    /** A seed below this gives itself as every number, which is how a sequence is simplified. */
    private static final int PLAIN_SEEDS = 4;
    private static final int DEEPEST = 3, LONGEST = 4;
    private static final Map<String, String> FROM_NUMBERS = new LinkedHashMap<>();

    static {
        FROM_NUMBERS.put("java.math.BigInteger", "valueOf");
        FROM_NUMBERS.put("java.math.BigDecimal", "valueOf");
        FROM_NUMBERS.put("java.time.LocalDate", "ofEpochDay");
        FROM_NUMBERS.put("java.time.Instant", "ofEpochSecond");
        FROM_NUMBERS.put("java.time.Duration", "ofSeconds");
    }

    private final Scene scene;
    private final Subject subject;
    private final SplittableRandom random;
    private long plain;

    Draws(Scene scene, long seed) {
        this.scene = scene;
        subject = scene.subject;
        random = new SplittableRandom(seed);
        plain = seed < PLAIN_SEEDS ? seed : -1;
    }

    /** After an attempt that failed. */
    void widen() {
        if (plain >= 0) plain++;
    }

    <T> T among(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    private int below(int bound) {
        return plain >= 0 ? (int) (plain % bound) : random.nextInt(bound);
    }

    private boolean oneIn(int odds) {
        return plain < 0 && random.nextInt(odds) == 0;
    }

    static Class<?> erased(Type type, Subject subject) {
        if (type instanceof ParameterizedType) return (Class<?>) ((ParameterizedType) type).getRawType();
        if (type instanceof WildcardType) return erased(((WildcardType) type).getUpperBounds()[0], subject);
        if (type instanceof TypeVariable) return erased(subject.bindings.getOrDefault(type, ((TypeVariable<?>) type).getBounds()[0]), subject);
        if (type instanceof Class) return (Class<?>) type;
        return Array.newInstance(erased(((GenericArrayType) type).getGenericComponentType(), subject), 0).getClass();
    }

    /** Null where no object of the type can be made. */
    Value of(Type generic, int depth) {
        Class<?> type = erased(generic, subject);
        if (type.isPrimitive()) return primitive(type);
        Class<?> unboxed = MethodType.methodType(type).unwrap().returnType();
        if (!scene.earlier.isEmpty() && oneIn(2)) {
            Value again = among(scene.earlier);
            if (type.isInstance(again.object) && (again.declared != null || again.object instanceof String)) return again;
        }
        if (unboxed.isPrimitive() && unboxed != void.class) {
            Value held = primitive(unboxed);
            return new Value(held.object, type.getSimpleName() + ".valueOf(" + held.text + ")", false);
        }
        if (type.isAssignableFrom(String.class)) return Value.string(string());
        if (FROM_NUMBERS.containsKey(type.getName())) return fromNumber(type, FROM_NUMBERS.get(type.getName()));
        if (type.isEnum() && type.getEnumConstants().length > 0) {
            Enum<?> constant = (Enum<?>) among(Arrays.asList(type.getEnumConstants()));
            return new Value(constant, subject.nameOf(type) + "." + constant.name(), false);
        }
        Value made = depth > DEEPEST ? null : compound(type, generic, depth);
        return made == null ? Value.NULL : made;
    }

    private Value fromNumber(Class<?> type, String factory) {
        long number = (int) whole();
        try {
            return new Value(type.getMethod(factory, long.class).invoke(null, number), type.getName() + "." + factory + "(" + number + "L)", false);
        } catch (ReflectiveOperationException impossible) {
            throw new AssertionError(impossible);
        }
    }

    private Value compound(Class<?> type, Type generic, int depth) {
        if (type.isArray()) {
            Value[] cells = several(type.getComponentType(), depth);
            Object array = Array.newInstance(type.getComponentType(), cells.length);
            for (int i = 0; i < cells.length; i++) Array.set(array, i, cells[i].object);
            return new Value(array, "new " + subject.nameOf(type) + " {" + Value.texts(cells) + "}", true);
        }
        if (type.isAssignableFrom(LinkedHashMap.class)) return new Value(new LinkedHashMap<>(), "new java.util.LinkedHashMap()", true);
        boolean isList = type.isAssignableFrom(ArrayList.class);
        if (!isList && !type.isAssignableFrom(LinkedHashSet.class)) return scene.make(type, this, depth);
        Value[] cells = several(generic instanceof ParameterizedType ? ((ParameterizedType) generic).getActualTypeArguments()[0] : Object.class, depth);
        Collection<Object> all = isList ? new ArrayList<>() : new LinkedHashSet<>();
        all.addAll(Arrays.asList(Value.objects(cells)));
        return new Value(all, "new " + all.getClass().getName() + "(java.util.Arrays.asList(new Object[] {" + Value.texts(cells) + "}))", true);
    }

    private Value[] several(Type element, int depth) {
        Value[] cells = new Value[oneIn(3) ? (int) Math.max(0, Math.min(whole(), 100 >> 3 * depth)) : below(LONGEST + 1)];
        for (int i = 0; i < cells.length; i++) cells[i] = of(element, depth + 1);
        return cells;
    }

    private Value primitive(Class<?> type) {
        if (type == boolean.class) return below(2) == 0 ? new Value(false, "false", false) : new Value(true, "true", false);
        if (type == char.class && !oneIn(4)) return Value.whole(' ' + (65 + below(95)) % 95, type);
        if (type != double.class && type != float.class) return Value.whole(whole(), type);
        if (!subject.numbers.isEmpty() && oneIn(4)) return Value.real(among(subject.numbers), type);
        return Value.real(whole() + (oneIn(2) ? below(8) / 8.0 : 0), type);
    }

    private long whole() {
        if (plain >= 0) return plain;
        if (oneIn(3)) return below(13) - 2;
        if (oneIn(10)) return below(1200) - 200;
        long near = landmark();
        if (oneIn(5)) near += oneIn(2) ? landmark() : -landmark();
        if (oneIn(5) && near > 0) return random.nextLong(near);
        return (oneIn(10) ? -near : near) + (oneIn(2) ? below(3) - 1 : 0);
    }

    private long landmark() {
        Object held = oneIn(2) ? held() : null;
        if (held instanceof Number) return ((Number) held).longValue();
        if (held instanceof Collection) return ((Collection<?>) held).size();
        if (held instanceof Map) return ((Map<?, ?>) held).size();
        if (held != null && held.getClass().isArray()) return Array.getLength(held);
        return subject.wholes.isEmpty() ? below(4) : among(subject.wholes);
    }

    private String string() {
        Object held = oneIn(3) ? held() : null;
        if (held instanceof String) return (String) held;
        if (!subject.strings.isEmpty() && oneIn(3)) return among(subject.strings);
        char[] letters = new char[oneIn(4) ? (int) Math.max(0, Math.min(whole(), 100)) : below(LONGEST + 1)];
        for (int i = 0; i < letters.length; i++) letters[i] = (char) ('a' + below(3));
        return new String(letters);
    }

    /** An earlier argument, or the value of a field. */
    private Object held() {
        if (!scene.earlier.isEmpty() && oneIn(2)) return among(scene.earlier).object;
        if (scene.object == null || subject.fields.isEmpty()) return null;
        try {
            Field field = among(subject.fields);
            return field.get(scene.object);
        } catch (IllegalAccessException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
