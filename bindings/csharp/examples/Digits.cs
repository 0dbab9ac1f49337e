// Reads a digit with the network of examples/digits. Its argument is the path of digits.onnx.
using System;
using System.Linq;
using Inlay;

static class Digits
{
    const string Picture =
        " ###### " +
        "     ## " +
        "    ##  " +
        " ###### " +
        "   ##   " +
        "   #    " +
        "  ##    " +
        "  #     ";

    static int Main(string[] arguments)
    {
        try
        {
            using (var runtime = new Runtime())
            using (var model = new Model(runtime, arguments.FirstOrDefault() ?? "digits.onnx"))
            using (var runner = new Runner(model))
            {
                runner.SetInput("image", Picture.Select(cell => cell == '#' ? 0f : 255f).ToArray(), 1, 1, 8, 8);
                runner.Run();
                float[] probabilities = runner.GetOutput<float>("probabilities");
                Console.WriteLine($"It is a {Array.IndexOf(probabilities, probabilities.Max())}");
            }
            return 0;
        }
        catch (InlayException error)
        {
            Console.Error.WriteLine(error.Message);
            return 1;
        }
    }
}
