package jmlanim.agent;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What a class is to the diagram. It does not refer to the class, which can therefore be unloaded. */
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
    /** In the journal, or 0 before it is written there. */
    int number;

    private final Map<String, Boolean> hooks = new ConcurrentHashMap<>();

    private Type(Class<?> type) {
        name = type.getName();
        for (Class<?> each = type; each != null; each = each.getSuperclass()) superclasses.add(each.getName());
        for (Class<?> each : lineage(type)) {
            for (String role : Watch.rolesOf(each.getName())) {
                roles.add(role);
                roles.add(each.getName());
                for (String method : Watch.ROLES.get(role)) watches[Watch.number(method)] = true;
            }
        }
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
