package jmlanim.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What a class is to the diagram. */
final class Type {
    /** The class name, method name and descriptor of each method that reports its own entry. */
    static final Set<String> HOOKED = ConcurrentHashMap.newKeySet();

    private static final ClassValue<Type> TYPES = new ClassValue<Type>() {
        @Override
        protected Type computeValue(Class<?> type) {
            Type found = new Type(type);
            if (!found.roles.isEmpty()) Census.describe(type);
            return found;
        }
    };

    final String name;
    /** Each role, followed by the supertype that it denotes. */
    final List<String> roles = new ArrayList<>();
    final boolean[] watches = new boolean[Watch.METHODS.size()];
    final List<String> superclasses = new ArrayList<>();
    /** The JDK's types above it, whose methods may call its own. */
    final List<String> foreignSupertypes = new ArrayList<>();
    /** Of an inner class that plays no role. Like a lambda, it acts for the code around it. */
    Class<?> host;
    Field hostField;
    /** In the journal, or 0 before it is written there. */
    int number;

    private final Map<String, Boolean> hooks = new ConcurrentHashMap<>();

    private Type(Class<?> type) {
        name = type.getName();
        for (Class<?> each = type; each != null; each = each.getSuperclass()) superclasses.add(each.getName());
        for (Class<?> each : lineage(type)) {
            if (Watch.isForeign(each.getName())) foreignSupertypes.add(each.getName());
            for (String role : Watch.rolesOf(each.getName())) {
                roles.add(role);
                roles.add(each.getName());
                for (String method : Watch.ROLES.get(role)) watches[Watch.number(method)] = true;
            }
        }
        if (roles.isEmpty() && !Watch.isForeign(name)) findHost(type);
    }

    private void findHost(Class<?> type) {
        try {
            if (!type.isMemberClass() || !Modifier.isStatic(type.getModifiers())) host = type.getEnclosingClass();
            for (Field each : host == null ? new Field[0] : type.getDeclaredFields()) {
                if (!each.isSynthetic() || !each.getName().startsWith("this$")) continue;
                each.setAccessible(true);
                hostField = each;
            }
        } catch (LinkageError | RuntimeException closed) {
            // The class around it then stands for the object.
        }
    }

    /** The object, or else the class, that this one acts for. */
    static Object principal(Object sender) {
        for (Type type; (type = of(sender instanceof Class ? (Class<?>) sender : sender.getClass())).host != null; ) {
            try {
                sender = sender instanceof Class || type.hostField == null ? null : type.hostField.get(sender);
            } catch (IllegalAccessException impossible) {
                throw new AssertionError(impossible);
            }
            if (sender == null) sender = type.host;
        }
        return sender;
    }

    static Type of(Class<?> type) {
        return TYPES.get(type);
    }

    /** The class and all its supertypes. */
    static Set<Class<?>> lineage(Class<?> type) {
        Set<Class<?>> all = new LinkedHashSet<>();
        all.add(type);
        if (type.getSuperclass() != null) all.addAll(lineage(type.getSuperclass()));
        for (Class<?> each : type.getInterfaces()) all.addAll(lineage(each));
        return all;
    }

    /** Whether the method is sure to report its entry. A lambda's or one inherited from the JDK does not. */
    boolean reports(String signature) {
        Boolean found = hooks.get(signature);
        if (found == null) {
            found = false;
            for (String each : superclasses) found |= HOOKED.contains(each + "." + signature);
            hooks.put(signature, found);
        }
        return found;
    }
}
