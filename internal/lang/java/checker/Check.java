// Compiles some groups of sources in one JVM, and prints javac's problems with their codes. javac.go writes
// the plan, which is the first argument, and reads the records. Other arguments are options for javac.
// It is run as a source file, so it keeps to Java 11.

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.zip.ZipFile;
import javax.tools.*;

public class Check {
    static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    static final PrintStream OUT = new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);

    static final List<String> options = new ArrayList<>(), jars = new ArrayList<>();
    // Each group after the first is compiled against the first.
    static final List<List<String>> groups = new ArrayList<>();
    static boolean onlyParses, runsProcessors;

    public static void main(String[] args) throws IOException {
        readPlan(args[0]);
        options.addAll(Arrays.asList(args).subList(1, args.length));
        print("version", System.getProperty("java.version"));
        if (!runsProcessors && hasProcessors()) {
            print("processors");
            onlyParses = true;
        }
        Path classes = Files.createTempDirectory("classes");
        boolean firstCompiles = false;
        for (int i = 0; i < groups.size(); i++) {
            print("group");
            boolean compiles = parse(i) && !onlyParses && (i == 0 || firstCompiles) && compile(i, classes);
            firstCompiles = i == 0 ? compiles : firstCompiles;
        }
        print("end");
    }

    static void readPlan(String file) throws IOException {
        for (String entry : Files.readString(Path.of(file)).split("\0")) {
            String value = entry.substring(entry.indexOf('=') + 1);
            switch (entry.split("=")[0]) {
                case "option": options.add(value); break;
                case "jar": jars.add(value); break;
                case "group": groups.add(new ArrayList<>()); break;
                case "file": groups.get(groups.size() - 1).add(value); break;
                case "only-parse": onlyParses = true; break;
                case "run-processors": runsProcessors = true; break;
                default: throw new IllegalArgumentException(entry);
            }
        }
    }

    static boolean hasProcessors() {
        for (String jar : jars) {
            try (ZipFile zip = new ZipFile(jar)) {
                if (zip.getEntry("META-INF/services/javax.annotation.processing.Processor") != null) {
                    return true;
                }
            } catch (IOException notAnArchive) {
                // It is a folder, or javac will say what is wrong with it.
            }
        }
        return false;
    }

    static boolean parse(int group) throws IOException {
        if (groups.get(group).isEmpty()) {
            return true;
        }
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        try (StandardJavaFileManager files = newFileManager()) {
            List<String> all = new ArrayList<>(options);
            all.add("-proc:none");
            Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(groups.get(group));
            ((com.sun.source.util.JavacTask) JAVAC.getTask(null, files, found, all, null, sources)).parse();
        }
        if (found.getDiagnostics().stream().noneMatch(d -> d.getKind() == Diagnostic.Kind.ERROR)) {
            return true;
        }
        found.getDiagnostics().forEach(Check::printProblem);
        print("result", "syntax");
        return false;
    }

    static boolean compile(int group, Path classes) throws IOException {
        List<String> sources = groups.get(group);
        Path output = Files.createDirectory(classes.resolve(String.valueOf(group)));
        List<File> libraries = new ArrayList<>();
        jars.forEach(jar -> libraries.add(new File(jar)));
        boolean compiles;
        try (StandardJavaFileManager files = newFileManager()) {
            if (sources.stream().anyMatch(source -> source.endsWith("module-info.java"))) {
                files.setLocation(StandardLocation.MODULE_PATH, libraries);
            }
            List<File> classPath = new ArrayList<>(List.of(classes.resolve("0").toFile()));
            classPath.addAll(libraries);
            files.setLocation(StandardLocation.CLASS_PATH, classPath);
            files.setLocation(StandardLocation.CLASS_OUTPUT, List.of(output.toFile()));
            List<String> all = new ArrayList<>(options);
            if (runsProcessors && hasProcessors()) {
                all.addAll(List.of("-processorpath", String.join(File.pathSeparator, jars)));
            } else {
                all.add("-proc:none");
            }
            compiles = sources.isEmpty()
                || JAVAC.getTask(null, files, Check::printProblem, all, null, files.getJavaFileObjectsFromStrings(sources)).call();
        }
        print("result", compiles ? "compiled" : "failed");
        return compiles;
    }

    // javac loads plugins from the class path, even with -proc:none, unless processors have a path of their own.
    // What the file manager itself reports is that a file is not UTF-8, which a build may well allow.
    static StandardJavaFileManager newFileManager() throws IOException {
        StandardJavaFileManager files = JAVAC.getStandardFileManager(ignored -> {}, Locale.ROOT, StandardCharsets.UTF_8);
        files.setLocation(StandardLocation.ANNOTATION_PROCESSOR_PATH, List.of());
        return files;
    }

    static void printProblem(Diagnostic<? extends JavaFileObject> d) {
        String file = d.getSource() == null ? "" : d.getSource().getName();
        print("problem", d.getKind(), d.getCode(), file, d.getLineNumber(), d.getColumnNumber(), d.getMessage(Locale.ROOT));
    }

    // A record has a mark at each end, since a processor may print what it likes.
    static void print(Object... fields) {
        StringJoiner record = new StringJoiner("\u001f", "\u001e", "\u001e");
        for (Object field : fields) {
            record.add(String.valueOf(field).replaceAll("[\u001e\u001f]", " "));
        }
        OUT.println(record);
    }
}
