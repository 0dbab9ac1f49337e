// test_csharp.py has the model and what this must print.
using System;
using System.Linq;
using Inlay;

static class Scenarios
{
    static string Joined<T>(T[] values) => string.Join(",", values);

    static void ShowFailure(Action action)
    {
        try { action(); }
        catch (InlayException error) { Console.WriteLine(error.Status); }
        catch (Exception error) { Console.WriteLine(error.GetType().Name); }
    }

    static void Main()
    {
        var runtime = new Runtime(threads: 2);
        Runner runner;
        using (var model = new Model(runtime, "\u6a21\u578b.onnx"))
        {
            Console.WriteLine(string.Join("; ", model.Inputs.Select(i => $"{i.Name} {i.Type} {Joined(i.Shape)}")));
            runner = new Runner(model);
        }
        long[] x = { 1, 2, 3, 4 };
        runner.SetInput("x", x, 2, 2);
        runner.FeedBack("total", "state");
        runner.Run();
        Console.WriteLine($"{Joined(runner.GetOutput<long>("total"))} of shape {Joined(runner.GetOutputShape("total"))}");

        GC.Collect();
        x[0] = 11;
        runner.Run();
        Console.WriteLine($"{Joined(runner.GetOutput<long>("total"))} {Joined(runner.GetOutput<bool>("large"))}");

        ShowFailure(() => new Model(runtime, "absent.onnx"));
        ShowFailure(() => new Model(runtime, new byte[] { 1, 2, 3 }));
        ShowFailure(() => runner.SetInput("x", new float[4], 2, 2));
        ShowFailure(() => runner.GetOutput<float>("total"));
        runner.Cancel();
        ShowFailure(runner.Run);

        runtime.Dispose();
        runner.Run();
        Console.WriteLine(Joined(runner.GetOutput<long>("total")));
        runner.Dispose();
        ShowFailure(runner.Run);
    }
}
