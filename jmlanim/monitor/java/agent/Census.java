package jmlanim.agent;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** Finds the classes that the roles denote, with their methods, so that a misspelt name is told from an unused one. */
public final class Census extends Thread {
    private static final int MOST_FILES = 200_000;
    private static final Set<String> FOUND = ConcurrentHashMap.newKeySet();
    private static final Map<String, WeakReference<ClassLoader>> REFERRED = new ConcurrentHashMap<>();
    private static OutputStream out;

    private final Instrumentation instrumentation;
    private final Set<String> searched = new HashSet<>();

    private Census(Instrumentation instrumentation) {
        super("jmlanim census");
        this.instrumentation = instrumentation;
    }

    static void start(File file, Instrumentation instrumentation) throws IOException {
        out = new FileOutputStream(file);
        Runtime.getRuntime().addShutdownHook(new Census(instrumentation));
    }

    /** Says why the trace may lack calls. */
    public static void gap(String reason) {
        write("gap " + Journal.word(reason));
    }

    /** Loaded code names this class, which may itself never be loaded. */
    public static void referred(String className, ClassLoader loader) {
        if (!Watch.rolesOf(className).isEmpty()) REFERRED.put(className, new WeakReference<>(loader));
    }

    static void describe(Class<?> type) {
        for (Class<?> denoted : Type.lineage(type)) {
            for (String role : Watch.rolesOf(denoted.getName())) {
                FOUND.add(role);
                write("class " + Journal.word(role) + " " + String.join(" ", methods(type, denoted)));
                for (String method : unhooked(type)) {
                    if (Watch.ROLES.get(role).contains(method)) write("blind " + Journal.word(role) + " " + Journal.word(method));
                }
            }
        }
    }

    /** Those whose calls can be recorded. A star says that there may be more. */
    private static Set<String> methods(Class<?> type, Class<?> denoted) {
        Set<String> names = new TreeSet<>();
        boolean woven = !Watch.isForeign(denoted.getName());
        if (woven) names.add("new");
        for (Class<?> each : Type.lineage(type)) {
            try {
                for (Method method : each.getDeclaredMethods()) {
                    if (method.isSynthetic()) continue;
                    if (!Modifier.isStatic(method.getModifiers())) names.add(Journal.word(method.getName()));
                    else if (woven && denoted.isAssignableFrom(each)) names.add(Journal.word("static " + method.getName()));
                }
            } catch (LinkageError | SecurityException unreadable) {
                names.add("*");
            }
        }
        return names;
    }

    /** The methods that the JDK knows of and may call, and that have no code of the program's to hook. */
    private static Set<String> unhooked(Class<?> type) {
        Set<String> names = new TreeSet<>();
        try {
            for (Class<?> each : type.isSynthetic() ? Type.lineage(type) : Collections.<Class<?>>singleton(type)) {
                for (Method method : each.getMethods()) {
                    boolean runs = type.isSynthetic() || !Modifier.isAbstract(method.getModifiers());
                    if (runs && Watch.isForeign(method.getDeclaringClass().getName())) names.add(method.getName());
                }
            }
        } catch (LinkageError | SecurityException unreadable) {
            // Its list of methods has a star.
        }
        return names;
    }

    static boolean isStatic(Class<?> type, String name) {
        try {
            for (Method each : type.getDeclaredMethods()) {
                if (each.getName().equals(name)) return Modifier.isStatic(each.getModifiers());
            }
        } catch (LinkageError | SecurityException unreadable) {
            // Most methods are not.
        }
        return name.equals("<clinit>") || name.equals("static");
    }

    /** Without initialising it. Null if that fails. */
    static Class<?> load(String className, ClassLoader loader) {
        try {
            return Class.forName(className, false, loader);
        } catch (ClassNotFoundException | LinkageError | RuntimeException absent) {
            return null;
        }
    }

    private static synchronized void write(String line) {
        try {
            if (out != null) out.write((line + "\n").getBytes(StandardCharsets.US_ASCII));
        } catch (IOException problem) {
            System.err.println("jmlanim: the trace is incomplete: " + problem.getMessage());
        }
    }

    @Override
    public void run() {
        for (Class<?> each : instrumentation.getAllLoadedClasses()) {
            boolean lambda = each.isSynthetic() && !Watch.isForeign(each.getName());
            if (lambda || !Watch.rolesOf(each.getName()).isEmpty()) Type.of(each);
        }
        for (String name : REFERRED.keySet()) consider(name, REFERRED.get(name).get());
        for (String role : Watch.ROLES.keySet()) {
            if (!FOUND.contains(role)) consider(role, ClassLoader.getSystemClassLoader());
        }
        for (String entry : System.getProperty("java.class.path", "").split(File.pathSeparator)) {
            search(new File(entry).getAbsoluteFile(), "");
        }
        for (String entry : System.getProperty("jdk.module.path", "").split(File.pathSeparator)) {
            File[] modules = new File(entry).listFiles();
            boolean holdsModules = modules != null && !new File(entry, "module-info.class").exists();
            for (File each : holdsModules ? modules : new File[] {new File(entry)}) {
                if (!entry.isEmpty()) search(each.getAbsoluteFile(), "");
            }
        }
        if (searched.size() < MOST_FILES) write("searched");
    }

    private void consider(String className, ClassLoader loader) {
        Class<?> found = Watch.rolesOf(className).isEmpty() ? null : load(className, loader);
        if (found != null) Type.of(found);
    }

    private void considerFile(String path) {
        if (!path.endsWith(".class")) return;
        consider(path.substring(0, path.length() - ".class".length()).replace('/', '.'), ClassLoader.getSystemClassLoader());
    }

    /** The path is the file's own below an entry of the class path. */
    private void search(File file, String path) {
        if (FOUND.size() == Watch.ROLES.size() || searched.size() >= MOST_FILES || !searched.add(file + File.pathSeparator + path)) return;
        String[] names = new File(file, path).list();
        if (names == null && path.isEmpty()) searchJar(file);
        for (String name : names == null ? new String[0] : names) {
            if (name.indexOf('.') < 0) search(file, path + name + "/");
            else considerFile(path + name);
        }
    }

    private void searchJar(File file) {
        try (JarFile jar = new JarFile(file)) {
            for (JarEntry entry : Collections.list(jar.entries())) considerFile(entry.getName());
            Manifest manifest = jar.getManifest();
            String further = manifest == null ? null : manifest.getMainAttributes().getValue("Class-Path");
            for (String each : further == null ? new String[0] : further.trim().split(" +")) {
                URI address = file.toURI().resolve(each);
                if ("file".equals(address.getScheme())) search(new File(address), "");
            }
        } catch (IOException | IllegalArgumentException unusable) {
            // Java passes over such an entry too.
        }
    }
}
