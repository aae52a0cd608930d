// What every runtime must manage in the jail: a thread, a child, a file and, given a URL, TLS.
using System;
using System.Diagnostics;
using System.IO;
using System.Net.Http;
using System.Threading;

var thread = new Thread(() => Console.WriteLine("thread"));
thread.Start();
thread.Join();
var child = Process.Start(new ProcessStartInfo("echo", "child") { RedirectStandardOutput = true });
Console.Write(child.StandardOutput.ReadToEnd());
var file = Path.GetTempFileName();
File.WriteAllText(file, "file");
// To another file system, where a runtime falls back on sendfile.
File.Copy(file, "/dev/shm/ordinary");
Console.WriteLine(File.ReadAllText("/dev/shm/ordinary"));
foreach (var url in args)
    Console.WriteLine((int)(await new HttpClient().GetAsync(url)).StatusCode);
