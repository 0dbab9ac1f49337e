// Inlay's models for .NET and Mono. inlay.h is the manual: its rules on ownership and threads hold here too.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Inlay
{
    /// <summary>The INLAY_ERROR_* codes.</summary>
    public enum Status
    {
        InvalidArgument = 1, File, InvalidModel, Unsupported, InvalidInput, OutOfMemory, MemoryLimit, Cancelled, Internal
    }

    /// <summary>The INLAY_DTYPE_* codes.</summary>
    public enum DataType
    {
        Unknown, Float32, UInt8, Int8, UInt16, Int16, Int32, Int64, Bool = 9, Float16, Float64, UInt32, UInt64,
        BFloat16 = 16
    }

    public sealed class InlayException : Exception
    {
        internal InlayException(Status status, string message) : base(message) { Status = status; }

        public Status Status { get; }
    }

    /// <summary>An input or an output. Shape is null if the rank is unknown, and has -1 for a free dimension.</summary>
    public sealed class ValueInfo
    {
        public string Name { get; internal set; }
        public DataType Type { get; internal set; }
        public long[] Shape { get; internal set; }
    }

    /// <summary>Owns the worker threads. What is made from it may outlive it.</summary>
    public sealed class Runtime : IDisposable
    {
        internal readonly RuntimeHandle Handle;

        /// <summary>0 means the default: all cores up to 16, and no limit.</summary>
        public Runtime(int threads = 0, ulong memoryLimit = 0)
        {
            var options = new Native.RuntimeOptions
            {
                StructSize = Native.SizeOf<Native.RuntimeOptions>(), Threads = threads, MemoryLimit = memoryLimit
            };
            Native.Check(Native.inlay_runtime_create(ref options, out Handle, out IntPtr error), error);
        }

        public void Dispose() => Handle.Dispose();
    }

    /// <summary>A network, which any number of runners and threads may share.</summary>
    public sealed class Model : IDisposable
    {
        internal readonly ModelHandle Handle;

        public Model(Runtime runtime, string path)
        {
            int status = Native.inlay_model_load_file(
                runtime.Handle, Native.Utf8(path), IntPtr.Zero, out Handle, out IntPtr error);
            Native.Check(status, error);
        }

        public Model(Runtime runtime, byte[] file)
        {
            int status = Native.inlay_model_load_memory(
                runtime.Handle, file, (ulong)file.LongLength, IntPtr.Zero, out Handle, out IntPtr error);
            Native.Check(status, error);
        }

        public ValueInfo[] Inputs => List(Native.inlay_model_input_count(Handle), Native.inlay_model_get_input);
        public ValueInfo[] Outputs => List(Native.inlay_model_output_count(Handle), Native.inlay_model_get_output);

        public void Dispose() => Handle.Dispose();

        delegate int GetValue(ModelHandle model, uint index, ref Native.ValueInfo info, out IntPtr error);

        ValueInfo[] List(uint count, GetValue get)
        {
            var values = new ValueInfo[count];
            for (uint index = 0; index < count; ++index)
            {
                var info = new Native.ValueInfo { StructSize = Native.SizeOf<Native.ValueInfo>() };
                Native.Check(get(Handle, index, ref info, out IntPtr error), error);
                values[index] = new ValueInfo
                {
                    Name = Native.Text(info.Name), Type = info.Type, Shape = Native.Shape(info.Shape, info.Rank)
                };
            }
            GC.KeepAlive(this);
            return values;
        }
    }

    /// <summary>Runs a model. It belongs to one thread at a time, but for Cancel.</summary>
    public sealed class Runner : IDisposable
    {
        static readonly Dictionary<Type, DataType> Types = new Dictionary<Type, DataType>
        {
            [typeof(float)] = DataType.Float32, [typeof(double)] = DataType.Float64, [typeof(bool)] = DataType.Bool,
            [typeof(sbyte)] = DataType.Int8, [typeof(short)] = DataType.Int16, [typeof(int)] = DataType.Int32,
            [typeof(long)] = DataType.Int64, [typeof(byte)] = DataType.UInt8, [typeof(ushort)] = DataType.UInt16,
            [typeof(uint)] = DataType.UInt32, [typeof(ulong)] = DataType.UInt64
        };

        readonly RunnerHandle handle;

        public Runner(Model model)
        {
            Native.Check(Native.inlay_runner_create(model.Handle, out handle, out IntPtr error), error);
        }

        /// <summary>The array is pinned and not copied: each run reads what it holds at the time.</summary>
        public void SetInput<T>(string name, T[] values, params long[] shape) where T : struct
        {
            DataType type = TypeOf<T>();
            byte[] text = Native.Utf8(name);
            if (values == null || shape == null) throw new ArgumentNullException(values == null ? "values" : "shape");
            GCHandle data = GCHandle.Alloc(values, GCHandleType.Pinned);
            GCHandle sizes = GCHandle.Alloc(shape, GCHandleType.Pinned);
            try
            {
                var tensor = new Native.Tensor
                {
                    ByteSize = (ulong)values.LongLength * Native.inlay_dtype_size(type),
                    Data = data.AddrOfPinnedObject(), Shape = sizes.AddrOfPinnedObject(), Rank = shape.Length, Type = type
                };
                Native.Check(Native.inlay_runner_set_input(handle, text, ref tensor, out IntPtr error), error);
                data = handle.ExchangePin(name, data);
            }
            finally
            {
                if (data.IsAllocated) data.Free();
                sizes.Free();
            }
        }

        /// <summary>Makes an output of each run the input of the next.</summary>
        public void FeedBack(string output, string input)
        {
            int status = Native.inlay_runner_feed_back(handle, Native.Utf8(output), Native.Utf8(input), out IntPtr error);
            Native.Check(status, error);
        }

        public void Prepare() => Native.Check(Native.inlay_runner_prepare(handle, out IntPtr error), error);

        public void Run() => Native.Check(Native.inlay_runner_run(handle, out IntPtr error), error);

        /// <summary>From any thread: the run in progress, or else the next, throws with Status.Cancelled.</summary>
        public void Cancel() => Native.inlay_runner_cancel(handle);

        /// <summary>A copy of an output of the last run.</summary>
        public T[] GetOutput<T>(string name) where T : struct
        {
            Native.Tensor tensor = Output(name);
            if (tensor.Type != TypeOf<T>())
                throw new ArgumentException($"the output '{name}' holds {tensor.Type}, not {TypeOf<T>()}");
            var bytes = new byte[checked((int)tensor.ByteSize)];
            if (bytes.Length > 0) Marshal.Copy(tensor.Data, bytes, 0, bytes.Length);
            GC.KeepAlive(this);
            var values = new T[bytes.Length / Native.inlay_dtype_size(tensor.Type)];
            Buffer.BlockCopy(bytes, 0, values, 0, bytes.Length);
            return values;
        }

        public long[] GetOutputShape(string name)
        {
            Native.Tensor tensor = Output(name);
            long[] shape = Native.Shape(tensor.Shape, tensor.Rank);
            GC.KeepAlive(this);
            return shape;
        }

        public void Dispose() => handle.Dispose();

        static DataType TypeOf<T>()
        {
            if (Types.TryGetValue(typeof(T), out DataType type)) return type;
            throw new ArgumentException($"a tensor holds numbers or bools, not {typeof(T).Name}");
        }

        Native.Tensor Output(string name)
        {
            int status = Native.inlay_runner_get_output(handle, Native.Utf8(name), out var tensor, out IntPtr error);
            Native.Check(status, error);
            return tensor;
        }
    }
}
