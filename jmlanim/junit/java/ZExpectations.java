// What the tests of Object-Z classes stand on. Library names are qualified, since a class may share one.
abstract class ZExpectations {
    abstract void abort(java.lang.String reason);

    static void expect(java.lang.String name, java.lang.Object actual, java.lang.Object... allowed) {
        if (!java.util.Arrays.asList(allowed).contains(actual)) {
            java.lang.Object wanted = allowed.length == 1 ? allowed[0] : "one of " + java.util.Arrays.asList(allowed);
            throw new java.lang.AssertionError(name + " should be " + wanted + ", and is " + actual);
        }
    }

    static void refuses(java.lang.Runnable call) {
        try {
            call.run();
        } catch (java.lang.IllegalStateException refusal) {
            return;
        }
        throw new java.lang.AssertionError("the operation is not enabled, so it should throw IllegalStateException");
    }

    /** For a call that the specification enables after some of the choices that the code has had. */
    <T> T valueIfEnabled(java.util.function.Supplier<T> call) {
        try {
            return call.get();
        } catch (java.lang.IllegalStateException refusal) {
            abort("the code has chosen a state in which the operation may be disabled");
            throw refusal;
        }
    }

    void ifEnabled(java.lang.Runnable call) {
        valueIfEnabled(() -> {
            call.run();
            return null;
        });
    }

    static java.util.List<java.lang.Object> tuple(java.lang.Object... parts) {
        return java.util.Arrays.asList(parts);
    }

    @java.lang.SafeVarargs
    static <T> java.util.List<T> seq(T... members) {
        return new java.util.ArrayList<>(java.util.Arrays.asList(members));
    }

    @java.lang.SafeVarargs
    static <T> java.util.Set<T> set(T... members) {
        return new java.util.LinkedHashSet<>(java.util.Arrays.asList(members));
    }

    static java.util.Map<?, ?> map(java.util.Set<java.util.List<java.lang.Object>> pairs) {
        java.util.Map<java.lang.Object, java.lang.Object> map = new java.util.LinkedHashMap<>();
        pairs.forEach(pair -> map.put(pair.get(0), pair.get(1)));
        return map;
    }
}
