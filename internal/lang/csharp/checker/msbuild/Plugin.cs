// What MSBuild loads for a check: a task that compiles, and a logger that prints records.
//
// MSBuild would start the compiler as a server, which needs a socket, or else as a child for each
// project. Under Landlock such a child cannot start, since the runtime must read /proc/self/maps.
// So the project's own compiler runs inside MSBuild, where it also stays warm between projects.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Build.Framework;

namespace Lspfleet;

// Compiles one project for one framework, or repeats what the compiler said of the same inputs.
// It goes by their contents, so no file's time can make one state pass for another.
public sealed class Compile : Microsoft.Build.Utilities.Task
{
    public const string InputsSender = "Lspfleet.Inputs";

    static readonly Regex OutputOption = new("^/(out|refout|doc|pdb|errorlog):");
    static readonly Regex OptionName = new("^/[a-z0-9]+:");
    static readonly Dictionary<string, MethodInfo> Compilers = new();

    [Required] public ITaskItem[] Arguments { get; set; }
    [Required] public string CompilerTargets { get; set; }
    [Required] public string Memo { get; set; }

    public override bool Execute()
    {
        string folder = Path.Combine(Path.GetDirectoryName(Path.GetFullPath(CompilerTargets)), "bincore");
        string[] given = Arguments.Select(item => item.ItemSpec).Where(argument => argument != "/utf8output").ToArray();
        string[] arguments = [.. given, "/fullpaths", "/errorendlocation"];
        string[] inputs = given.Where(argument => !OutputOption.IsMatch(argument)).SelectMany(FilesIn).ToArray();
        string sources = string.Join('\n', inputs.Where(file => !file.EndsWith(".dll")));
        BuildEngine.LogMessageEvent(new BuildMessageEventArgs(sources, null, InputsSender, MessageImportance.High));

        // A memo has the key, the exit status, and then the output.
        string key = KeyOf([folder, .. arguments], inputs);
        string[] memo = File.Exists(Memo) ? File.ReadAllLines(Memo) : [];
        if (memo.FirstOrDefault() != key)
        {
            File.Delete(Memo);
            memo = [key, .. Run(folder, arguments)];
            File.WriteAllLines(Memo + ".new", memo);
            File.Move(Memo + ".new", Memo);
        }

        foreach (string line in memo.Skip(2))
        {
            Log.LogMessageFromText(line, MessageImportance.Low);
        }
        if (memo[1] != "0" && !Log.HasLoggedErrors)
        {
            File.Delete(Memo);
            throw new InvalidOperationException("the compiler failed: " + string.Join(' ', memo.Skip(2)));
        }
        return !Log.HasLoggedErrors;
    }

    // An option may put an alias before a file, as in /reference:alias=file, or a name after it.
    static IEnumerable<string> FilesIn(string argument)
    {
        string value = OptionName.Replace(argument, "").Replace("\"", "");
        string[] candidates = [value, value[(value.IndexOf('=') + 1)..], .. value.Split(',')];
        return candidates.Distinct().Where(File.Exists).Select(file => Path.GetFullPath(file));
    }

    static string KeyOf(string[] words, string[] files)
    {
        using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
        hash.AppendData(Encoding.UTF8.GetBytes(string.Join('\0', words)));
        foreach (string file in files)
        {
            using var contents = File.OpenRead(file);
            hash.AppendData(SHA256.HashData(contents));
        }
        return Convert.ToHexString(hash.GetHashAndReset());
    }

    static string[] Run(string folder, string[] arguments)
    {
        if (!Compilers.ContainsKey(folder))
        {
            Compilers[folder] = new FolderContext(folder).LoadFromAssemblyName(new AssemblyName("csc")).EntryPoint;
        }
        TextWriter console = Console.Out;
        var output = new StringWriter();
        Console.SetOut(output);
        try
        {
            object status = Compilers[folder].Invoke(null, [arguments]);
            return [status.ToString(), .. output.ToString().Split(Environment.NewLine)];
        }
        finally
        {
            Console.SetOut(console);
        }
    }

    // Gives the compiler its own libraries, of which MSBuild may have other versions.
    sealed class FolderContext(string folder) : AssemblyLoadContext
    {
        protected override Assembly Load(AssemblyName name)
        {
            string file = Path.Combine(folder, name.Name + ".dll");
            return File.Exists(file) ? LoadFromAssemblyPath(file) : null;
        }
    }
}

// Prints a record for each event that a verdict needs. output.go describes and reads them.
public sealed class Records : Microsoft.Build.Utilities.Logger
{
    readonly Stream output = Console.OpenStandardOutput();

    public override void Initialize(IEventSource events)
    {
        Verbosity = LoggerVerbosity.Minimal;
        events.ErrorRaised += (_, e) =>
            Print("error", e.ProjectFile, e.Message, e.Code, e.File, e.LineNumber, e.ColumnNumber, e.EndLineNumber, e.EndColumnNumber);
        events.WarningRaised += (_, e) =>
            Print("warning", e.ProjectFile, e.Message, e.Code, e.File, e.LineNumber, e.ColumnNumber, e.EndLineNumber, e.EndColumnNumber);
        events.MessageRaised += (_, e) =>
        {
            if (e.SenderName == Compile.InputsSender) Print("inputs", null, e.Message);
        };
        events.ProjectFinished += (_, e) =>
        {
            if (!e.Succeeded) Print("failed", e.ProjectFile, null);
        };
        // MSBuild lies in a folder that is named for the SDK's version.
        events.BuildFinished += (_, _) =>
            Print("finished", null, Path.GetFileName(Path.GetDirectoryName(typeof(ILogger).Assembly.Location)));
    }

    void Print(string kind, string project, string text, string code = null, string file = null, params int[] place)
    {
        string[] fields = [kind, project, text, code, file, string.Join(' ', place)];
        var plain = fields.Select(field => field?.Replace('\x1e', ' ').Replace('\x1f', ' '));
        output.Write(Encoding.UTF8.GetBytes("\x1e" + string.Join('\x1f', plain) + "\x1f\n"));
    }
}
