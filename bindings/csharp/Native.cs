// The part of inlay.h that Inlay.cs calls.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using Microsoft.Win32.SafeHandles;
using static System.Runtime.InteropServices.CallingConvention;

namespace Inlay
{
    sealed class RuntimeHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        public RuntimeHandle() : base(true) { }

        protected override bool ReleaseHandle()
        {
            Native.inlay_runtime_release(handle);
            return true;
        }
    }

    sealed class ModelHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        public ModelHandle() : base(true) { }

        protected override bool ReleaseHandle()
        {
            Native.inlay_model_release(handle);
            return true;
        }
    }

    // It also holds the inputs' pins, so that they last exactly as long as the runner that reads them.
    sealed class RunnerHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        readonly Dictionary<string, GCHandle> pins = new Dictionary<string, GCHandle>();

        public RunnerHandle() : base(true) { }

        // Returns the input's earlier pin, if it had one.
        public GCHandle ExchangePin(string input, GCHandle pin)
        {
            pins.TryGetValue(input, out GCHandle earlier);
            pins[input] = pin;
            return earlier;
        }

        protected override bool ReleaseHandle()
        {
            Native.inlay_runner_release(handle);
            foreach (GCHandle pin in pins.Values) pin.Free();
            return true;
        }
    }

    static class Native
    {
        const string Library = "inlay";

        // The first fields of inlay_runtime_options. StructSize tells the library that the rest have their defaults.
        [StructLayout(LayoutKind.Sequential)]
        public struct RuntimeOptions
        {
            public uint StructSize;
            public int Threads;
            public ulong MemoryLimit;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Tensor
        {
            public ulong ByteSize;
            public IntPtr Data;
            public IntPtr Shape;
            public int Rank;
            public DataType Type;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ValueInfo
        {
            public uint StructSize;
            public DataType Type;
            public int Rank;
            public uint Flags;
            public IntPtr Name;
            public IntPtr Shape;
            public IntPtr DimensionNames;
        }

        public static uint SizeOf<T>() => (uint)Marshal.SizeOf(typeof(T));

        public static void Check(int status, IntPtr error)
        {
            if (status == 0) return;
            string message = Text(inlay_error_message(error));
            inlay_error_release(error);
            throw new InlayException((Status)status, message);
        }

        public static byte[] Utf8(string text)
        {
            if (text == null) throw new ArgumentNullException(nameof(text));
            if (text.IndexOf('\0') >= 0) throw new ArgumentException("a name or a path cannot hold a null character");
            return Encoding.UTF8.GetBytes(text + '\0');
        }

        public static string Text(IntPtr utf8)
        {
            var bytes = new List<byte>();
            for (byte next; (next = Marshal.ReadByte(utf8, bytes.Count)) != 0;) bytes.Add(next);
            return Encoding.UTF8.GetString(bytes.ToArray());
        }

        public static long[] Shape(IntPtr sizes, int rank)
        {
            if (rank < 0) return null;
            var shape = new long[rank];
            if (rank > 0) Marshal.Copy(sizes, shape, 0, rank);
            return shape;
        }

        [DllImport(Library, CallingConvention = Cdecl)]
        static extern IntPtr inlay_error_message(IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        static extern void inlay_error_release(IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern uint inlay_dtype_size(DataType type);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_runtime_create(
            ref RuntimeOptions options, out RuntimeHandle runtime, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void inlay_runtime_release(IntPtr runtime);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_model_load_file(
            RuntimeHandle runtime, byte[] path, IntPtr options, out ModelHandle model, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_model_load_memory(
            RuntimeHandle runtime, byte[] data, ulong byteSize, IntPtr options, out ModelHandle model, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void inlay_model_release(IntPtr model);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern uint inlay_model_input_count(ModelHandle model);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern uint inlay_model_output_count(ModelHandle model);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_model_get_input(
            ModelHandle model, uint index, ref ValueInfo info, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_model_get_output(
            ModelHandle model, uint index, ref ValueInfo info, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_runner_create(ModelHandle model, out RunnerHandle runner, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void inlay_runner_release(IntPtr runner);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_runner_set_input(
            RunnerHandle runner, byte[] name, ref Tensor tensor, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_runner_feed_back(
            RunnerHandle runner, byte[] output, byte[] input, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_runner_prepare(RunnerHandle runner, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_runner_run(RunnerHandle runner, out IntPtr error);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void inlay_runner_cancel(RunnerHandle runner);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int inlay_runner_get_output(
            RunnerHandle runner, byte[] name, out Tensor tensor, out IntPtr error);
    }
}
