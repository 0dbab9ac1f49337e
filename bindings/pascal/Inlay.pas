{ Inlay for Free Pascal and Delphi: classes and exceptions over the C API. The rules for threads are those of the
  function of the same name in inlay.h.

    Runtime := TInlayRuntime.Create;
    Model := TInlayModel.Create(Runtime, 'digits.onnx');
    Runner := TInlayRunner.Create(Model);
    Runner.SetInput('image', TInlayTensor.FromSingles(Pixels, [1, 1, 8, 8]));
    Runner.Run;
    Probabilities := Runner.Outputs['probabilities'].ToSingles;

  Objects may be freed in any order. Records need no freeing. A failed call raises an EInlayError, and leaves every
  object usable. }
unit Inlay;

{$IFDEF FPC}
  {$MODE DELPHI}
{$ENDIF}
{$MINENUMSIZE 4}
{$POINTERMATH ON}
{$RANGECHECKS OFF} // a newer library may report values that the enumerations lack
{$TYPEDADDRESS OFF}
{$BOOLEVAL OFF}

interface

uses
  SysUtils, Classes, InlayApi;

type
  // ---- Errors -------------------------------------------------------------------------------------------------------

  EInlayError = class(Exception)
  private
    FStatus: Integer;
  public
    property Status: Integer read FStatus; // one of INLAY_ERROR_*
  end;

  EInlayInvalidArgument = class(EInlayError);
  EInlayFileError = class(EInlayError);
  EInlayInvalidModel = class(EInlayError);
  EInlayUnsupported = class(EInlayError);
  EInlayInvalidInput = class(EInlayError);
  EInlayOutOfMemory = class(EInlayError);
  EInlayMemoryLimit = class(EInlayError);
  EInlayCancelled = class(EInlayError);

  // ---- Tensors ------------------------------------------------------------------------------------------------------

  TInlayDataType = (
    idtUnknown = INLAY_DTYPE_UNKNOWN,
    idtFloat32 = INLAY_DTYPE_FLOAT32,
    idtUInt8 = INLAY_DTYPE_UINT8,
    idtInt8 = INLAY_DTYPE_INT8,
    idtUInt16 = INLAY_DTYPE_UINT16,
    idtInt16 = INLAY_DTYPE_INT16,
    idtInt32 = INLAY_DTYPE_INT32,
    idtInt64 = INLAY_DTYPE_INT64,
    idtBool = INLAY_DTYPE_BOOL,
    idtFloat16 = INLAY_DTYPE_FLOAT16,
    idtFloat64 = INLAY_DTYPE_FLOAT64,
    idtUInt32 = INLAY_DTYPE_UINT32,
    idtUInt64 = INLAY_DTYPE_UINT64,
    idtBFloat16 = INLAY_DTYPE_BFLOAT16);

  TInlayShape = TArray<Int64>;

  { A dense row-major array. As with a dynamic array, assigning it shares the elements, which are freed with the last
    reference; Clone copies them. }
  TInlayTensor = record
  private
    FDataType: TInlayDataType;
    FShape: TInlayShape;
    FData: Pointer;
    FByteSize: NativeInt;
    FStorage: TBytes; // empty if the elements are someone else's
    function GetShape: TInlayShape;
    function GetCount: NativeInt;
    function GetIsFloat: Boolean;
    function Element(Index: NativeInt): Pointer;
    function GetAsFloat(Index: NativeInt): Double;
    procedure SetAsFloat(Index: NativeInt; Value: Double);
    function GetAsInteger(Index: NativeInt): Int64;
    procedure SetAsInteger(Index: NativeInt; Value: Int64);
  public
    // Filled with zeros.
    class function Create(ADataType: TInlayDataType; const AShape: array of Int64): TInlayTensor; static;
    // These copy the values.
    class function FromSingles(const Values: array of Single; const AShape: array of Int64): TInlayTensor; static;
    class function FromDoubles(const Values: array of Double; const AShape: array of Int64): TInlayTensor; static;
    class function FromBytes(const Values: array of Byte; const AShape: array of Int64): TInlayTensor; static;
    class function FromInt32s(const Values: array of Int32; const AShape: array of Int64): TInlayTensor; static;
    class function FromInt64s(const Values: array of Int64; const AShape: array of Int64): TInlayTensor; static;
    // A view of the caller's memory, which must last for as long as the tensor is used, by a runner too.
    class function Wrap(ADataType: TInlayDataType; const AShape: array of Int64; AData: Pointer;
      AByteSize: NativeInt): TInlayTensor; static;

    function Clone: TInlayTensor;
    // Copies of the elements, converted as by AsFloat and AsInteger.
    function ToSingles: TArray<Single>;
    function ToDoubles: TArray<Double>;
    function ToInt64s: TArray<Int64>;

    property DataType: TInlayDataType read FDataType;
    property IsFloat: Boolean read GetIsFloat;
    property Shape: TInlayShape read GetShape;
    property Count: NativeInt read GetCount;
    property Data: Pointer read FData;
    property ByteSize: NativeInt read FByteSize;
    // Reads an element of any type, and writes one of a floating-point type.
    property AsFloat[Index: NativeInt]: Double read GetAsFloat write SetAsFloat;
    // An element of an integer or Boolean type. A UInt64 keeps its bits; any other value must fit.
    property AsInteger[Index: NativeInt]: Int64 read GetAsInteger write SetAsInteger;
  end;

  // ---- Descriptions: copies, which outlive the object that gave them ------------------------------------------------

  TInlayValueInfo = record
    Name: string;
    DataType: TInlayDataType;
    Rank: Integer;            // -1 if unknown
    Shape: TInlayShape;       // -1 for a dimension that is free or unknown
    DimNames: TArray<string>; // such as 'batch', or ''
    Unused: Boolean;          // an input that need not be set
    Guessed: Boolean;         // an input or output that Inlay chose, because the file names none
  end;

  TInlayNodeInfo = record
    Name: string;
    OpType: string;
    Inputs: TArray<string>; // names of values; '' for one left out
    Outputs: TArray<string>;
    Parent: Integer;        // the node whose branch or body holds this one, or -1
    Supported: Boolean;
  end;

  TInlayStepInfo = record
    Name: string;
    OpType: string;
    Detail: string;
    Calls: Cardinal;
    Nanoseconds: UInt64;
    Flops: UInt64;
    Bytes: UInt64;
  end;

  // ---- Options: read while an object is created, and free to go afterwards ------------------------------------------

  TInlayIsa = (isaAuto = INLAY_ISA_AUTO, isaSse2 = INLAY_ISA_SSE2, isaAvx2 = INLAY_ISA_AVX2,
    isaAvx512 = INLAY_ISA_AVX512, isaNeon = INLAY_ISA_NEON);

  TInlayLogLevel = (illWarning = INLAY_LOG_WARNING, illInfo = INLAY_LOG_INFO);

  // Work for the host's threads. It is valid until OnParallelFor returns.
  TInlayTasks = record
  private
    FCount: Integer;
    FTask: inlay_task_fn;
    FTaskData: Pointer;
    FStarted: PByte;
  public
    // Call it once for each index below Count, on any threads, and wait for them all.
    procedure Run(Index: Integer);
    property Count: Integer read FCount;
  end;

  TInlayLogEvent = procedure(Level: TInlayLogLevel; const Text: string) of object;
  TInlayAllocateEvent = function(Size, Alignment: NativeUInt): Pointer of object;
  TInlayDeallocateEvent = procedure(Memory: Pointer; Size: NativeUInt) of object;
  TInlayParallelForEvent = procedure(const Tasks: TInlayTasks) of object;

  { Events are called on the thread that called Inlay, and their objects must outlive the runtime and all that is made
    from it. An exception that leaves one is raised again when that call to Inlay ends, unless it is a destructor. }
  TInlayRuntimeOptions = class
  private
    FThreads: Integer;
    FMemoryLimit: UInt64;
    FMaxIsa: TInlayIsa;
    FLogLevel: TInlayLogLevel;
    FBlas: string;
    FOnLog: TInlayLogEvent;
    FOnAllocate: TInlayAllocateEvent;
    FOnDeallocate: TInlayDeallocateEvent;
    FOnParallelFor: TInlayParallelForEvent;
  public
    constructor Create;
    property Threads: Integer read FThreads write FThreads;            // 0 is one for each core
    property MemoryLimit: UInt64 read FMemoryLimit write FMemoryLimit; // in bytes; 0 is none
    property MaxIsa: TInlayIsa read FMaxIsa write FMaxIsa;
    property LogLevel: TInlayLogLevel read FLogLevel write FLogLevel;
    property Blas: string read FBlas write FBlas;                      // the path of MKL or OpenBLAS, or none
    property OnLog: TInlayLogEvent read FOnLog write FOnLog;
    property OnAllocate: TInlayAllocateEvent read FOnAllocate write FOnAllocate;
    property OnDeallocate: TInlayDeallocateEvent read FOnDeallocate write FOnDeallocate;
    property OnParallelFor: TInlayParallelForEvent read FOnParallelFor write FOnParallelFor;
  end;

  TInlayModelOptions = class
  private type
    TInput = record
      Name: RawByteString;
      DataType: TInlayDataType;
      HasShape: Boolean;
      Shape: TInlayShape;
    end;
    TCompanion = record
      Name: RawByteString;
      Data: Pointer;
      ByteSize: NativeUInt;
      Storage: TBytes;
    end;
  private
    FInputs: array of TInput;
    FOutputs: array of RawByteString;
    FCompanions: array of TCompanion;
    FOptimize: Boolean;
    FBFloat16: Boolean;
    FName, FWeights, FSignature, FTags: string;
  public
    constructor Create;
    // A value to feed: an input, a weight or an inner value. In a shape, -1 leaves a dimension free.
    procedure AddInput(const AName: string; DataType: TInlayDataType = idtUnknown); overload;
    procedure AddInput(const AName: string; const Shape: array of Int64;
      DataType: TInlayDataType = idtUnknown); overload;
    // A value to compute, in place of the file's outputs.
    procedure AddOutput(const AName: string);
    // A file that the model refers to by name. Memory given by a pointer must last until the model is created.
    procedure AddCompanion(const AName: string; Data: Pointer; ByteSize: NativeUInt); overload;
    procedure AddCompanion(const AName: string; Stream: TStream); overload;

    property Optimize: Boolean read FOptimize write FOptimize;
    property BFloat16: Boolean read FBFloat16 write FBFloat16; // see INLAY_MODEL_BFLOAT16
    property Name: string read FName write FName; // what messages call the model
    property Weights: string read FWeights write FWeights;
    property Signature: string read FSignature write FSignature;
    property Tags: string read FTags write FTags;
  end;

  // ---- Objects. Each Handle stays its object's, and may be passed to InlayApi. --------------------------------------

  TInlayObject = class
  private
    FEvents: IInterface; // the library calls these until the last object of a runtime is gone
    procedure ShareEvents(Parent: TInlayObject; const ParentName: string);
  public
    destructor Destroy; override;
  end;

  // Owns worker threads and accounts for memory.
  TInlayRuntime = class(TInlayObject)
  private
    FHandle: Pinlay_runtime;
    function GetThreads: Integer;
    function GetIsa: TInlayIsa;
    function GetMemoryUsed: UInt64;
    function GetMemoryPeak: UInt64;
  public
    constructor Create(Options: TInlayRuntimeOptions = nil);
    destructor Destroy; override;
    // Custom operators, for the models made afterwards. Their functions are those of extension.h.
    procedure AddExtension(const Extension: inlay_extension);
    procedure LoadExtension(const FileName: string);
    procedure MeasurePeaks(out FlopsPerSecond, BytesPerSecond: UInt64);
    property Threads: Integer read GetThreads;
    property Isa: TInlayIsa read GetIsa;
    property MemoryUsed: UInt64 read GetMemoryUsed;
    property MemoryPeak: UInt64 read GetMemoryPeak;
    property Handle: Pinlay_runtime read FHandle;
  end;

  // A model file as written. It can be listed even if Inlay cannot run it.
  TInlayGraph = class(TInlayObject)
  private
    FHandle: Pinlay_graph;
    function GetFileFormat: string;
    function GetFormatVersion: Integer;
    function GetProducer: string;
    function GetInputCount: Integer;
    function GetInput(Index: Integer): TInlayValueInfo;
    function GetOutputCount: Integer;
    function GetOutput(Index: Integer): TInlayValueInfo;
    function GetWeightCount: Integer;
    function GetWeight(Index: Integer): TInlayValueInfo;
    function GetNodeCount: Integer;
    function GetNode(Index: Integer): TInlayNodeInfo;
    function GetSignatureCount: Integer;
    function GetSignatureName(Index: Integer): string;
    function GetSignature: string;
  public
    constructor Create(Runtime: TInlayRuntime; const FileName: string; Options: TInlayModelOptions = nil);
    constructor CreateFromMemory(Runtime: TInlayRuntime; Data: Pointer; ByteSize: NativeUInt;
      Options: TInlayModelOptions = nil);
    // Reads from the stream's position to its end.
    constructor CreateFromStream(Runtime: TInlayRuntime; Stream: TStream; Options: TInlayModelOptions = nil);
    destructor Destroy; override;

    // The inferred type and shape of any value that a node names.
    function ValueByName(const Name: string): TInlayValueInfo;

    property FileFormat: string read GetFileFormat;
    property FormatVersion: Integer read GetFormatVersion;
    property Producer: string read GetProducer;
    property InputCount: Integer read GetInputCount;
    property Inputs[Index: Integer]: TInlayValueInfo read GetInput;
    property OutputCount: Integer read GetOutputCount;
    property Outputs[Index: Integer]: TInlayValueInfo read GetOutput;
    property WeightCount: Integer read GetWeightCount;
    property Weights[Index: Integer]: TInlayValueInfo read GetWeight;
    property NodeCount: Integer read GetNodeCount;
    property Nodes[Index: Integer]: TInlayNodeInfo read GetNode;
    property SignatureCount: Integer read GetSignatureCount;
    property Signatures[Index: Integer]: string read GetSignatureName;
    property Signature: string read GetSignature; // the one that gave the inputs and outputs
    property Handle: Pinlay_graph read FHandle;
  end;

  // A network made ready to run. Any number of threads and runners may share one.
  TInlayModel = class(TInlayObject)
  private
    FHandle: Pinlay_model;
    function GetInputCount: Integer;
    function GetInput(Index: Integer): TInlayValueInfo;
    function GetOutputCount: Integer;
    function GetOutput(Index: Integer): TInlayValueInfo;
  public
    constructor Create(Runtime: TInlayRuntime; const FileName: string; Options: TInlayModelOptions = nil);
    constructor CreateFromMemory(Runtime: TInlayRuntime; Data: Pointer; ByteSize: NativeUInt;
      Options: TInlayModelOptions = nil);
    // Reads from the stream's position to its end.
    constructor CreateFromStream(Runtime: TInlayRuntime; Stream: TStream; Options: TInlayModelOptions = nil);
    constructor CreateFromGraph(Graph: TInlayGraph; Options: TInlayModelOptions = nil);
    destructor Destroy; override;

    property InputCount: Integer read GetInputCount;
    property Inputs[Index: Integer]: TInlayValueInfo read GetInput;
    property OutputCount: Integer read GetOutputCount;
    property Outputs[Index: Integer]: TInlayValueInfo read GetOutput;
    property Handle: Pinlay_model read FHandle;
  end;

  // The inputs, working memory and outputs for runs of one model, on one thread at a time.
  TInlayRunner = class(TInlayObject)
  private type
    TLoan = record
      Name: RawByteString;
      IsOutput: Boolean;
      Storage: TBytes;
    end;
  private
    FHandle: Pinlay_runner;
    FLoans: array of TLoan; // keeps alive the elements that the library borrows
    FProfiling: Boolean;
    function LoanIndex(const Name: RawByteString; IsOutput: Boolean): Integer;
    function GetOutput(const Name: string): TInlayTensor;
    procedure SetProfiling(Value: Boolean);
    function GetStepCount: Integer;
    function GetStep(Index: Integer): TInlayStepInfo;
  public
    constructor Create(Model: TInlayModel);
    destructor Destroy; override;

    // The runner shares the tensor's elements: each run reads what they are at the time.
    procedure SetInput(const Name: string; const Tensor: TInlayTensor);
    // Optional: plans and allocates for the inputs as they are now, so that even the first run allocates nothing.
    procedure Prepare;
    procedure Run;
    // An output without a copy. It is valid until the next Run or Prepare, or until the runner is freed.
    function OutputView(const Name: string): TInlayTensor;
    // Has later runs write an output straight into the tensor's elements. The tensor's own type and shape stay.
    procedure BindOutput(const Name: string; const Tensor: TInlayTensor);
    procedure UnbindOutput(const Name: string);
    // Makes an output of each run the input of the next.
    procedure FeedBack(const OutputName, InputName: string);
    procedure EndFeedBack(const InputName: string);
    // From any thread: makes the run in progress, or else the next, raise EInlayCancelled.
    procedure Cancel;
    procedure ClearCancel;

    // A copy of an output of the last run.
    property Outputs[const Name: string]: TInlayTensor read GetOutput;
    property Profiling: Boolean read FProfiling write SetProfiling;
    property StepCount: Integer read GetStepCount;
    property Steps[Index: Integer]: TInlayStepInfo read GetStep;
    property Handle: Pinlay_runner read FHandle;
  end;

function InlayVersion: string;
function InlayDataTypeName(DataType: TInlayDataType): string;
function InlayDataTypeSize(DataType: TInlayDataType): Integer;
// Such as '[-1, 5, 12]'.
function InlayShapeToString(const Shape: array of Int64): string;
// For direct calls to InlayApi: releases the error that one gave and raises it. Does nothing with nil.
procedure InlayCheck(Error: Pinlay_error);

implementation

uses
  Math;

// ---- Text -----------------------------------------------------------------------------------------------------------

// Delphi's strings are UTF-16. Free Pascal's carry a code page on Windows, and elsewhere are taken to be UTF-8.
function FromUtf8(Text: PAnsiChar): string;
var
  Bytes: RawByteString;
begin
  Bytes := Text;
{$IF not Defined(FPC)}
  Result := UTF8ToString(Bytes);
{$ELSE}
  SetCodePage(Bytes, {$IFDEF MSWINDOWS}CP_UTF8{$ELSE}CP_ACP{$ENDIF}, False);
  RawByteString(Result) := Bytes;
{$IFEND}
end;

function FromUtf8Array(Texts: PPAnsiChar; Count: Integer): TArray<string>;
var
  I: Integer;
begin
  Result := nil;
  SetLength(Result, Count);
  for I := 0 to Count - 1 do
  begin
    Result[I] := FromUtf8(Texts^);
    Inc(Texts);
  end;
end;

procedure Refuse(const Text: string); forward;

function ToUtf8(const Text: string): RawByteString;
begin
  if Pos(#0, Text) > 0 then
    Refuse('a name or path cannot hold the character #0');
{$IF not Defined(FPC)}
  Result := UTF8Encode(Text);
{$ELSE}
  Result := Text;
  SetCodePage(Result, CP_UTF8, {$IFDEF MSWINDOWS}True{$ELSE}False{$ENDIF});
{$IFEND}
end;

function InlayVersion: string;
begin
  Result := FromUtf8(inlay_version);
end;

function InlayDataTypeName(DataType: TInlayDataType): string;
begin
  Result := FromUtf8(inlay_dtype_name(Ord(DataType)));
end;

function InlayDataTypeSize(DataType: TInlayDataType): Integer;
begin
  Result := inlay_dtype_size(Ord(DataType));
end;

function InlayShapeToString(const Shape: array of Int64): string;
var
  I: Integer;
begin
  Result := '[';
  for I := 0 to High(Shape) do
  begin
    if I > 0 then
      Result := Result + ', ';
    Result := Result + IntToStr(Shape[I]);
  end;
  Result := Result + ']';
end;

// ---- Errors ---------------------------------------------------------------------------------------------------------

// An exception must not unwind through the library, so one from an event waits here for the call to return.
threadvar
  EventException: TObject;

procedure KeepEventException;
begin
  if EventException = nil then
    EventException := TObject(AcquireExceptionObject);
end;

function NewError(Status: Integer; const Text: string): EInlayError;
begin
  case Status of
    INLAY_ERROR_INVALID_ARGUMENT: Result := EInlayInvalidArgument.Create(Text);
    INLAY_ERROR_FILE: Result := EInlayFileError.Create(Text);
    INLAY_ERROR_INVALID_MODEL: Result := EInlayInvalidModel.Create(Text);
    INLAY_ERROR_UNSUPPORTED: Result := EInlayUnsupported.Create(Text);
    INLAY_ERROR_INVALID_INPUT: Result := EInlayInvalidInput.Create(Text);
    INLAY_ERROR_OUT_OF_MEMORY: Result := EInlayOutOfMemory.Create(Text);
    INLAY_ERROR_MEMORY_LIMIT: Result := EInlayMemoryLimit.Create(Text);
    INLAY_ERROR_CANCELLED: Result := EInlayCancelled.Create(Text);
  else
    Result := EInlayError.Create(Text);
  end;
  Result.FStatus := Status;
end;

procedure Refuse(const Text: string);
begin
  raise NewError(INLAY_ERROR_INVALID_ARGUMENT, Text);
end;

procedure RaiseFailure(Error: Pinlay_error);
var
  Failure: TObject;
begin
  Failure := EventException;
  EventException := nil;
  try
    if Failure = nil then
      Failure := NewError(inlay_error_status(Error), FromUtf8(inlay_error_message(Error)));
  finally
    inlay_error_release(Error);
  end;
  raise Failure;
end;

procedure InlayCheck(Error: Pinlay_error);
begin
  if (Error <> nil) or (EventException <> nil) then
    RaiseFailure(Error);
end;

// ---- Tensors --------------------------------------------------------------------------------------------------------

const
  Float16FractionBits = 10;
  BFloat16FractionBits = 7;

// A 16-bit float has a sign, then an exponent in the bits that the fraction leaves.
function DecodeFloat16(Bits: Word; FractionBits: Integer): Double;
var
  Exponent, TopExponent, Fraction: Integer;
begin
  TopExponent := $7FFF shr FractionBits;
  Exponent := (Bits and $7FFF) shr FractionBits;
  Fraction := Bits and (1 shl FractionBits - 1);
  if (Exponent = TopExponent) and (Fraction <> 0) then
    Exit(NaN);
  if Exponent = TopExponent then
    Result := Infinity
  else
    Result := Ldexp(Fraction + Min(Exponent, 1) shl FractionBits, Max(Exponent, 1) - TopExponent div 2 - FractionBits);
  if Bits >= $8000 then
    Result := -Result;
end;

function EncodeFloat16(Value: Double; FractionBits: Integer): Word;
var
  Bias, Exponent, InfinityBits: Integer;
begin
  if IsNan(Value) then
    Exit($7FFF);
  InfinityBits := $7FFF shr FractionBits shl FractionBits;
  Bias := $3FFF shr FractionBits;
  Exponent := Max(Integer((PInt64(@Value)^ shr 52) and $7FF) - 1023, 1 - Bias);
  if Exponent > Bias then
    Result := InfinityBits
  else // the significand's leading bit, and any carry from rounding, add to the exponent
    Result := (Exponent + Bias - 1) shl FractionBits + Round(Ldexp(Abs(Value), FractionBits - Exponent));
  if PInt64(@Value)^ < 0 then
    Result := Result or $8000;
end;

function CopyShape(Dimensions: PInt64; Rank: Integer): TInlayShape; overload;
begin
  Result := nil;
  SetLength(Result, Max(Rank, 0));
  if Rank > 0 then
    Move(Dimensions^, Result[0], Rank * SizeOf(Int64));
end;

function CopyShape(const Shape: array of Int64): TInlayShape; overload;
begin
  Result := CopyShape(@Shape, Length(Shape));
end;

function Describe(DataType: TInlayDataType; const Shape: array of Int64): string;
begin
  Result := 'a tensor of ' + InlayDataTypeName(DataType) + ' ' + InlayShapeToString(Shape);
end;

function ByteSizeOf(DataType: TInlayDataType; const Shape: array of Int64): NativeInt;
var
  Dimension: Int64;
begin
  Result := InlayDataTypeSize(DataType);
  if Result = 0 then
    Refuse(Describe(DataType, Shape) + ' cannot be made: give an element type');
  for Dimension in Shape do
    if Dimension < 0 then
      Refuse(Describe(DataType, Shape) + ' cannot be made: give each free dimension a size')
    else if Dimension = 0 then
      Result := 0;
  for Dimension in Shape do
    if Result > 0 then
    begin
      if Dimension > High(NativeInt) div 2 div Result then
        Refuse(Describe(DataType, Shape) + ' is too large for memory');
      Result := Result * Dimension;
    end;
end;

function CopyValues(DataType: TInlayDataType; const Shape: array of Int64; Values: Pointer;
  Count: NativeInt): TInlayTensor;
var
  Needed: NativeInt;
begin
  Needed := ByteSizeOf(DataType, Shape) div InlayDataTypeSize(DataType);
  if Count <> Needed then
    Refuse(Format('%s has %d elements, but %d were given', [Describe(DataType, Shape), Needed, Count]));
  Result := TInlayTensor.Create(DataType, Shape);
  Move(Values^, Result.Data^, Result.ByteSize);
end;

class function TInlayTensor.Create(ADataType: TInlayDataType; const AShape: array of Int64): TInlayTensor;
var
  Storage: TBytes;
begin
  Storage := nil;
  SetLength(Storage, ByteSizeOf(ADataType, AShape));
  Result := Wrap(ADataType, AShape, Pointer(Storage), Length(Storage));
  Result.FStorage := Storage;
end;

class function TInlayTensor.FromSingles(const Values: array of Single; const AShape: array of Int64): TInlayTensor;
begin
  Result := CopyValues(idtFloat32, AShape, @Values, Length(Values));
end;

class function TInlayTensor.FromDoubles(const Values: array of Double; const AShape: array of Int64): TInlayTensor;
begin
  Result := CopyValues(idtFloat64, AShape, @Values, Length(Values));
end;

class function TInlayTensor.FromBytes(const Values: array of Byte; const AShape: array of Int64): TInlayTensor;
begin
  Result := CopyValues(idtUInt8, AShape, @Values, Length(Values));
end;

class function TInlayTensor.FromInt32s(const Values: array of Int32; const AShape: array of Int64): TInlayTensor;
begin
  Result := CopyValues(idtInt32, AShape, @Values, Length(Values));
end;

class function TInlayTensor.FromInt64s(const Values: array of Int64; const AShape: array of Int64): TInlayTensor;
begin
  Result := CopyValues(idtInt64, AShape, @Values, Length(Values));
end;

class function TInlayTensor.Wrap(ADataType: TInlayDataType; const AShape: array of Int64; AData: Pointer;
  AByteSize: NativeInt): TInlayTensor;
var
  Needed: NativeInt;
begin
  Needed := ByteSizeOf(ADataType, AShape);
  if AByteSize <> Needed then
    Refuse(Format('%s has %d bytes, but %d were given', [Describe(ADataType, AShape), Needed, AByteSize]));
  if (AData = nil) and (Needed > 0) then
    Refuse('the data for ' + Describe(ADataType, AShape) + ' is nil');
  Result.FShape := CopyShape(AShape);
  Result.FDataType := ADataType;
  Result.FData := AData;
  Result.FByteSize := AByteSize;
  Result.FStorage := nil;
end;

function TInlayTensor.Clone: TInlayTensor;
var
  Source: TInlayTensor; // keeps the elements if Result is Self
begin
  Source := Self;
  Result := CopyValues(Source.FDataType, Source.FShape, Source.FData, Source.Count);
end;

function TInlayTensor.ToSingles: TArray<Single>;
var
  I: NativeInt;
begin
  Result := nil;
  SetLength(Result, Count);
  if FDataType = idtFloat32 then
    Move(FData^, Pointer(Result)^, FByteSize)
  else
    for I := 0 to High(Result) do
      Result[I] := AsFloat[I];
end;

function TInlayTensor.ToDoubles: TArray<Double>;
var
  I: NativeInt;
begin
  Result := nil;
  SetLength(Result, Count);
  for I := 0 to High(Result) do
    Result[I] := AsFloat[I];
end;

function TInlayTensor.ToInt64s: TArray<Int64>;
var
  I: NativeInt;
begin
  Result := nil;
  SetLength(Result, Count);
  for I := 0 to High(Result) do
    Result[I] := AsInteger[I];
end;

function TInlayTensor.GetShape: TInlayShape;
begin
  Result := Copy(FShape);
end;

function TInlayTensor.GetCount: NativeInt;
begin
  Result := FByteSize div Max(InlayDataTypeSize(FDataType), 1);
end;

function TInlayTensor.GetIsFloat: Boolean;
begin
  Result := FDataType in [idtFloat16, idtBFloat16, idtFloat32, idtFloat64];
end;

// Apart from the accessors, which would otherwise set up the clean-up of these strings for every element.
procedure RefuseElement(const Tensor: TInlayTensor; const Pattern: string; Number: Int64);
begin
  Refuse(Format(Pattern, [Describe(Tensor.FDataType, Tensor.FShape), Number]));
end;

function TInlayTensor.Element(Index: NativeInt): Pointer;
begin
  if (Index < 0) or (Index >= Count) then
    RefuseElement(Self, '%s has no element %d', Index);
  Result := PByte(FData) + Index * InlayDataTypeSize(FDataType);
end;

function TInlayTensor.GetAsFloat(Index: NativeInt): Double;
begin
  case FDataType of
    idtFloat32: Result := PSingle(Element(Index))^;
    idtFloat64: Result := PDouble(Element(Index))^;
    idtFloat16: Result := DecodeFloat16(PWord(Element(Index))^, Float16FractionBits);
    idtBFloat16: Result := DecodeFloat16(PWord(Element(Index))^, BFloat16FractionBits);
    idtUInt64: Result := PUInt64(Element(Index))^;
  else
    Result := AsInteger[Index];
  end;
end;

procedure TInlayTensor.SetAsFloat(Index: NativeInt; Value: Double);
begin
  case FDataType of
    idtFloat32: PSingle(Element(Index))^ := Value;
    idtFloat64: PDouble(Element(Index))^ := Value;
    idtFloat16: PWord(Element(Index))^ := EncodeFloat16(Value, Float16FractionBits);
    idtBFloat16: PWord(Element(Index))^ := EncodeFloat16(Value, BFloat16FractionBits);
  else
    RefuseElement(Self, '%s holds no fractions: use AsInteger[%d]', Index);
  end;
end;

function TInlayTensor.GetAsInteger(Index: NativeInt): Int64;
begin
  Result := 0;
  case FDataType of
    idtUInt8, idtBool: Result := PByte(Element(Index))^;
    idtInt8: Result := PShortInt(Element(Index))^;
    idtUInt16: Result := PWord(Element(Index))^;
    idtInt16: Result := PSmallInt(Element(Index))^;
    idtUInt32: Result := PCardinal(Element(Index))^;
    idtInt32: Result := PInteger(Element(Index))^;
    idtUInt64, idtInt64: Result := PInt64(Element(Index))^;
  else
    RefuseElement(Self, '%s holds no integers: use AsFloat[%d]', Index);
  end;
end;

procedure TInlayTensor.SetAsInteger(Index: NativeInt; Value: Int64);
var
  Fits: Boolean;
begin
  Fits := True;
  case FDataType of
    idtBool: Fits := (Value = 0) or (Value = 1);
    idtUInt8: Fits := Value = UInt8(Value);
    idtInt8: Fits := Value = Int8(Value);
    idtUInt16: Fits := Value = UInt16(Value);
    idtInt16: Fits := Value = Int16(Value);
    idtUInt32: Fits := Value = UInt32(Value);
    idtInt32: Fits := Value = Int32(Value);
    idtUInt64, idtInt64: ;
  else
    RefuseElement(Self, '%s holds no integers: use AsFloat[%d]', Index);
  end;
  if not Fits then
    RefuseElement(Self, '%s cannot hold %d', Value);
  Move(Value, Element(Index)^, InlayDataTypeSize(FDataType)); // the low bytes come first
end;

// ---- Events ---------------------------------------------------------------------------------------------------------

type
  TEvents = class(TInterfacedObject)
  public
    OnLog: TInlayLogEvent;
    OnAllocate: TInlayAllocateEvent;
    OnDeallocate: TInlayDeallocateEvent;
    OnParallelFor: TInlayParallelForEvent;
  end;

procedure CallLog(User: Pointer; Level: Int32; Text: PAnsiChar); cdecl;
begin
  try
    TEvents(User).OnLog(TInlayLogLevel(Level), FromUtf8(Text));
  except
    KeepEventException;
  end;
end;

function CallAllocate(User: Pointer; Size, Alignment: UInt64): Pointer; cdecl;
begin
  Result := nil;
  try
    if Size = NativeUInt(Size) then
      Result := TEvents(User).OnAllocate(Size, Alignment);
  except
    KeepEventException;
  end;
end;

procedure CallDeallocate(User, Memory: Pointer; Size: UInt64); cdecl;
begin
  try
    TEvents(User).OnDeallocate(Memory, Size);
  except
    KeepEventException;
  end;
end;

procedure CallParallelFor(User: Pointer; Count: Int32; Task: inlay_task_fn; TaskData: Pointer); cdecl;
const
  MaxThreads = 256; // there is at most one task for each
var
  Started: array[0..MaxThreads - 1] of Byte;
  Tasks: TInlayTasks;
  I: Integer;
begin
  FillChar(Started, SizeOf(Started), 0);
  Tasks.FCount := Count;
  Tasks.FTask := Task;
  Tasks.FTaskData := TaskData;
  Tasks.FStarted := @Started[0];
  try
    TEvents(User).OnParallelFor(Tasks);
  except
    KeepEventException;
  end;
  // The library goes on with the results, so they must exist even if the event gave up.
  for I := 0 to Count - 1 do
    Tasks.Run(I);
end;

procedure TInlayTasks.Run(Index: Integer);
begin
  if (Index < 0) or (Index >= FCount) then
    Refuse('a task''s index must be from 0 to Count - 1');
  if FStarted[Index] <> 0 then
    Exit;
  FStarted[Index] := 1;
  FTask(FTaskData, Index);
end;

// ---- Options --------------------------------------------------------------------------------------------------------

constructor TInlayRuntimeOptions.Create;
begin
  inherited Create;
  FLogLevel := illWarning;
end;

// Not every stream knows its size.
function ReadToEnd(Stream: TStream): TBytes;
const
  Chunk = 65536;
var
  Size, Got: NativeInt;
begin
  if Stream = nil then
    Refuse('the stream is nil');
  Result := nil;
  Size := 0;
  repeat
    if Length(Result) - Size < Chunk then
      SetLength(Result, Size + Size div 2 + Chunk);
    Got := Stream.Read(Result[Size], Chunk);
    if Got > 0 then
      Inc(Size, Got);
  until Got <= 0;
  SetLength(Result, Size);
end;

constructor TInlayModelOptions.Create;
begin
  inherited Create;
  FOptimize := True;
end;

procedure TInlayModelOptions.AddInput(const AName: string; DataType: TInlayDataType);
var
  Added: TInput;
begin
  Added.Name := ToUtf8(AName);
  Added.DataType := DataType;
  Added.HasShape := False;
  SetLength(FInputs, Length(FInputs) + 1);
  FInputs[High(FInputs)] := Added;
end;

procedure TInlayModelOptions.AddInput(const AName: string; const Shape: array of Int64; DataType: TInlayDataType);
begin
  AddInput(AName, DataType);
  FInputs[High(FInputs)].HasShape := True;
  FInputs[High(FInputs)].Shape := CopyShape(Shape);
end;

procedure TInlayModelOptions.AddOutput(const AName: string);
var
  Added: RawByteString;
begin
  Added := ToUtf8(AName);
  SetLength(FOutputs, Length(FOutputs) + 1);
  FOutputs[High(FOutputs)] := Added;
end;

procedure TInlayModelOptions.AddCompanion(const AName: string; Data: Pointer; ByteSize: NativeUInt);
var
  Added: TCompanion;
begin
  Added.Name := ToUtf8(AName);
  Added.Data := Data;
  Added.ByteSize := ByteSize;
  SetLength(FCompanions, Length(FCompanions) + 1);
  FCompanions[High(FCompanions)] := Added;
end;

procedure TInlayModelOptions.AddCompanion(const AName: string; Stream: TStream);
var
  Bytes: TBytes;
begin
  Bytes := ReadToEnd(Stream);
  AddCompanion(AName, Pointer(Bytes), Length(Bytes));
  FCompanions[High(FCompanions)].Storage := Bytes;
end;

type
  // TInlayModelOptions as the C API takes them, for the length of one call.
  TCModelOptions = record
    Options: inlay_model_options;
    Inputs: array of inlay_input_spec;
    Outputs: array of PAnsiChar;
    Companions: array of inlay_companion;
    Name, Weights, Signature, Tags: RawByteString;
    ScalarShape: Int64; // a scalar's shape must not be nil, which would keep the file's
    function From(Source: TInlayModelOptions): Pinlay_model_options;
  end;

function TCModelOptions.From(Source: TInlayModelOptions): Pinlay_model_options;
var
  I: Integer;
begin
  if Source = nil then
    Exit(nil);
  SetLength(Inputs, Length(Source.FInputs));
  for I := 0 to High(Inputs) do
  begin
    Inputs[I].name := PAnsiChar(Source.FInputs[I].Name);
    Inputs[I].dtype := Ord(Source.FInputs[I].DataType);
    Inputs[I].rank := Length(Source.FInputs[I].Shape);
    Inputs[I].shape := Pointer(Source.FInputs[I].Shape);
    if Source.FInputs[I].HasShape and (Inputs[I].rank = 0) then
      Inputs[I].shape := @ScalarShape;
  end;
  SetLength(Outputs, Length(Source.FOutputs));
  for I := 0 to High(Outputs) do
    Outputs[I] := PAnsiChar(Source.FOutputs[I]);
  SetLength(Companions, Length(Source.FCompanions));
  for I := 0 to High(Companions) do
  begin
    Companions[I].name := PAnsiChar(Source.FCompanions[I].Name);
    Companions[I].data := Source.FCompanions[I].Data;
    Companions[I].byte_size := Source.FCompanions[I].ByteSize;
  end;
  Name := ToUtf8(Source.Name);
  Weights := ToUtf8(Source.Weights);
  Signature := ToUtf8(Source.Signature);
  Tags := ToUtf8(Source.Tags);

  Options := Default(inlay_model_options);
  Options.struct_size := SizeOf(Options);
  if not Source.Optimize then
    Options.flags := INLAY_MODEL_NO_OPTIMIZE;
  if Source.BFloat16 then
    Options.flags := Options.flags or INLAY_MODEL_BFLOAT16;
  Options.input_count := Length(Inputs);
  Options.inputs := Pointer(Inputs);
  Options.output_count := Length(Outputs);
  Options.outputs := Pointer(Outputs);
  Options.companion_count := Length(Companions);
  Options.companions := Pointer(Companions);
  // Cast to Pointer, an empty string is nil: the default.
  Options.name := Pointer(Name);
  Options.weights := Pointer(Weights);
  Options.signature := Pointer(Signature);
  Options.tags := Pointer(Tags);
  Result := @Options;
end;

// ---- Descriptions ---------------------------------------------------------------------------------------------------

type
  TValueGetter = function(Owner: Pointer; Index: UInt32; Info: Pinlay_value_info;
    Error: PPinlay_error): inlay_status; cdecl;

function ToIndex(Index: Integer): UInt32;
begin
  if Index < 0 then
    Refuse('the index ' + IntToStr(Index) + ' is negative');
  Result := Index;
end;

function EmptyValueInfo: inlay_value_info;
begin
  Result := Default(inlay_value_info);
  Result.struct_size := SizeOf(Result);
end;

function CopyValueInfo(const Info: inlay_value_info): TInlayValueInfo;
begin
  Result.Name := FromUtf8(Info.name);
  Result.DataType := TInlayDataType(Info.dtype);
  Result.Rank := Info.rank;
  Result.Shape := CopyShape(Info.shape, Info.rank);
  Result.DimNames := FromUtf8Array(Info.dim_names, Length(Result.Shape));
  Result.Unused := Info.flags and INLAY_VALUE_UNUSED <> 0;
  Result.Guessed := Info.flags and INLAY_VALUE_GUESSED <> 0;
end;

function ValueAt(Getter, Owner: Pointer; Index: Integer): TInlayValueInfo;
var
  Info: inlay_value_info;
  Error: Pinlay_error;
begin
  Info := EmptyValueInfo;
  TValueGetter(Getter)(Owner, ToIndex(Index), @Info, @Error);
  InlayCheck(Error);
  Result := CopyValueInfo(Info);
end;

// ---- Runtimes -------------------------------------------------------------------------------------------------------

procedure TInlayObject.ShareEvents(Parent: TInlayObject; const ParentName: string);
begin
  if Parent = nil then
    Refuse('the ' + ParentName + ' is nil');
  FEvents := Parent.FEvents;
end;

destructor TInlayObject.Destroy;
begin
  EventException.Free;
  EventException := nil;
  inherited;
end;

constructor TInlayRuntime.Create(Options: TInlayRuntimeOptions);
var
  C: inlay_runtime_options;
  Blas: RawByteString;
  Events: TEvents;
  Error: Pinlay_error;
begin
  inherited Create;
  C := Default(inlay_runtime_options);
  C.struct_size := SizeOf(C);
  if Options <> nil then
  begin
    C.threads := Options.Threads;
    C.memory_limit := Options.MemoryLimit;
    C.max_isa := Ord(Options.MaxIsa);
    C.log_level := Ord(Options.LogLevel);
    Blas := ToUtf8(Options.Blas);
    if Blas <> '' then
      C.blas := PAnsiChar(Blas);

    Events := TEvents.Create;
    FEvents := Events;
    Events.OnLog := Options.FOnLog;
    Events.OnAllocate := Options.FOnAllocate;
    Events.OnDeallocate := Options.FOnDeallocate;
    Events.OnParallelFor := Options.FOnParallelFor;
    if Assigned(Events.OnLog) then
      C.log := CallLog;
    if Assigned(Events.OnAllocate) then
      C.allocate := CallAllocate;
    if Assigned(Events.OnDeallocate) then
      C.deallocate := CallDeallocate;
    if Assigned(Events.OnParallelFor) then
      C.parallel_for := CallParallelFor;
    C.log_user := Events;
    C.allocator_user := Events;
    C.parallel_for_user := Events;
  end;
  inlay_runtime_create(@C, @FHandle, @Error);
  InlayCheck(Error);
end;

destructor TInlayRuntime.Destroy;
begin
  inlay_runtime_release(FHandle);
  inherited;
end;

procedure TInlayRuntime.AddExtension(const Extension: inlay_extension);
var
  Error: Pinlay_error;
begin
  inlay_runtime_add_extension(FHandle, @Extension, @Error);
  InlayCheck(Error);
end;

procedure TInlayRuntime.MeasurePeaks(out FlopsPerSecond, BytesPerSecond: UInt64);
var
  Error: Pinlay_error;
begin
  inlay_runtime_measure_peaks(FHandle, @FlopsPerSecond, @BytesPerSecond, @Error);
  InlayCheck(Error);
end;

procedure TInlayRuntime.LoadExtension(const FileName: string);
var
  Error: Pinlay_error;
begin
  inlay_runtime_load_extension(FHandle, PAnsiChar(ToUtf8(FileName)), @Error);
  InlayCheck(Error);
end;

function TInlayRuntime.GetThreads: Integer;
begin
  Result := inlay_runtime_threads(FHandle);
end;

function TInlayRuntime.GetIsa: TInlayIsa;
begin
  Result := TInlayIsa(inlay_runtime_isa(FHandle));
end;

function TInlayRuntime.GetMemoryUsed: UInt64;
begin
  Result := inlay_runtime_memory_used(FHandle);
end;

function TInlayRuntime.GetMemoryPeak: UInt64;
begin
  Result := inlay_runtime_memory_peak(FHandle);
end;

// ---- Graphs ---------------------------------------------------------------------------------------------------------

constructor TInlayGraph.Create(Runtime: TInlayRuntime; const FileName: string; Options: TInlayModelOptions);
var
  C: TCModelOptions;
  Error: Pinlay_error;
begin
  inherited Create;
  ShareEvents(Runtime, 'runtime');
  inlay_graph_load_file(Runtime.Handle, PAnsiChar(ToUtf8(FileName)), C.From(Options), @FHandle, @Error);
  InlayCheck(Error);
end;

constructor TInlayGraph.CreateFromMemory(Runtime: TInlayRuntime; Data: Pointer; ByteSize: NativeUInt;
  Options: TInlayModelOptions);
var
  C: TCModelOptions;
  Error: Pinlay_error;
begin
  inherited Create;
  ShareEvents(Runtime, 'runtime');
  inlay_graph_load_memory(Runtime.Handle, Data, ByteSize, C.From(Options), @FHandle, @Error);
  InlayCheck(Error);
end;

constructor TInlayGraph.CreateFromStream(Runtime: TInlayRuntime; Stream: TStream; Options: TInlayModelOptions);
var
  Bytes: TBytes;
begin
  Bytes := ReadToEnd(Stream);
  CreateFromMemory(Runtime, Pointer(Bytes), Length(Bytes), Options);
end;

destructor TInlayGraph.Destroy;
begin
  inlay_graph_release(FHandle);
  inherited;
end;

function TInlayGraph.ValueByName(const Name: string): TInlayValueInfo;
var
  Info: inlay_value_info;
  Error: Pinlay_error;
begin
  Info := EmptyValueInfo;
  inlay_graph_find_value(FHandle, PAnsiChar(ToUtf8(Name)), @Info, @Error);
  InlayCheck(Error);
  Result := CopyValueInfo(Info);
end;

function TInlayGraph.GetFileFormat: string;
begin
  Result := FromUtf8(inlay_graph_format(FHandle));
end;

function TInlayGraph.GetFormatVersion: Integer;
begin
  Result := inlay_graph_format_version(FHandle);
end;

function TInlayGraph.GetProducer: string;
begin
  Result := FromUtf8(inlay_graph_producer(FHandle));
end;

function TInlayGraph.GetInputCount: Integer;
begin
  Result := inlay_graph_input_count(FHandle);
end;

function TInlayGraph.GetInput(Index: Integer): TInlayValueInfo;
begin
  Result := ValueAt(@inlay_graph_get_input, FHandle, Index);
end;

function TInlayGraph.GetOutputCount: Integer;
begin
  Result := inlay_graph_output_count(FHandle);
end;

function TInlayGraph.GetOutput(Index: Integer): TInlayValueInfo;
begin
  Result := ValueAt(@inlay_graph_get_output, FHandle, Index);
end;

function TInlayGraph.GetWeightCount: Integer;
begin
  Result := inlay_graph_weight_count(FHandle);
end;

function TInlayGraph.GetWeight(Index: Integer): TInlayValueInfo;
begin
  Result := ValueAt(@inlay_graph_get_weight, FHandle, Index);
end;

function TInlayGraph.GetNodeCount: Integer;
begin
  Result := inlay_graph_node_count(FHandle);
end;

function TInlayGraph.GetNode(Index: Integer): TInlayNodeInfo;
var
  Info: inlay_node_info;
  Error: Pinlay_error;
begin
  Info := Default(inlay_node_info);
  Info.struct_size := SizeOf(Info);
  inlay_graph_get_node(FHandle, ToIndex(Index), @Info, @Error);
  InlayCheck(Error);
  Result.Name := FromUtf8(Info.name);
  Result.OpType := FromUtf8(Info.op_type);
  Result.Inputs := FromUtf8Array(Info.inputs, Info.input_count);
  Result.Outputs := FromUtf8Array(Info.outputs, Info.output_count);
  Result.Parent := Info.parent;
  Result.Supported := Info.flags and INLAY_NODE_UNSUPPORTED = 0;
end;

function TInlayGraph.GetSignatureCount: Integer;
begin
  Result := inlay_graph_signature_count(FHandle);
end;

function TInlayGraph.GetSignatureName(Index: Integer): string;
begin
  if (Index < 0) or (Index >= SignatureCount) then
    Refuse(Format('there is no signature %d: the graph has %d', [Index, SignatureCount]));
  Result := FromUtf8(inlay_graph_signature_name(FHandle, Index));
end;

function TInlayGraph.GetSignature: string;
begin
  Result := FromUtf8(inlay_graph_signature(FHandle));
end;

// ---- Models ---------------------------------------------------------------------------------------------------------

constructor TInlayModel.Create(Runtime: TInlayRuntime; const FileName: string; Options: TInlayModelOptions);
var
  C: TCModelOptions;
  Error: Pinlay_error;
begin
  inherited Create;
  ShareEvents(Runtime, 'runtime');
  inlay_model_load_file(Runtime.Handle, PAnsiChar(ToUtf8(FileName)), C.From(Options), @FHandle, @Error);
  InlayCheck(Error);
end;

constructor TInlayModel.CreateFromMemory(Runtime: TInlayRuntime; Data: Pointer; ByteSize: NativeUInt;
  Options: TInlayModelOptions);
var
  C: TCModelOptions;
  Error: Pinlay_error;
begin
  inherited Create;
  ShareEvents(Runtime, 'runtime');
  inlay_model_load_memory(Runtime.Handle, Data, ByteSize, C.From(Options), @FHandle, @Error);
  InlayCheck(Error);
end;

constructor TInlayModel.CreateFromStream(Runtime: TInlayRuntime; Stream: TStream; Options: TInlayModelOptions);
var
  Bytes: TBytes;
begin
  Bytes := ReadToEnd(Stream);
  CreateFromMemory(Runtime, Pointer(Bytes), Length(Bytes), Options);
end;

constructor TInlayModel.CreateFromGraph(Graph: TInlayGraph; Options: TInlayModelOptions);
var
  C: TCModelOptions;
  Error: Pinlay_error;
begin
  inherited Create;
  ShareEvents(Graph, 'graph');
  inlay_model_create(Graph.Handle, C.From(Options), @FHandle, @Error);
  InlayCheck(Error);
end;

destructor TInlayModel.Destroy;
begin
  inlay_model_release(FHandle);
  inherited;
end;

function TInlayModel.GetInputCount: Integer;
begin
  Result := inlay_model_input_count(FHandle);
end;

function TInlayModel.GetInput(Index: Integer): TInlayValueInfo;
begin
  Result := ValueAt(@inlay_model_get_input, FHandle, Index);
end;

function TInlayModel.GetOutputCount: Integer;
begin
  Result := inlay_model_output_count(FHandle);
end;

function TInlayModel.GetOutput(Index: Integer): TInlayValueInfo;
begin
  Result := ValueAt(@inlay_model_get_output, FHandle, Index);
end;

// ---- Runners --------------------------------------------------------------------------------------------------------

constructor TInlayRunner.Create(Model: TInlayModel);
var
  Error: Pinlay_error;
begin
  inherited Create;
  ShareEvents(Model, 'model');
  inlay_runner_create(Model.Handle, @FHandle, @Error);
  InlayCheck(Error);
end;

destructor TInlayRunner.Destroy;
begin
  inlay_runner_release(FHandle);
  inherited;
end;

function TInlayRunner.LoanIndex(const Name: RawByteString; IsOutput: Boolean): Integer;
begin
  Result := 0;
  while (Result < Length(FLoans)) and ((FLoans[Result].IsOutput <> IsOutput) or (FLoans[Result].Name <> Name)) do
    Inc(Result);
  if Result = Length(FLoans) then
  begin
    SetLength(FLoans, Result + 1);
    FLoans[Result].Name := Name;
    FLoans[Result].IsOutput := IsOutput;
  end;
end;

procedure TInlayRunner.SetInput(const Name: string; const Tensor: TInlayTensor);
var
  Loan: Integer;
  C: inlay_tensor;
  Error: Pinlay_error;
begin
  Loan := LoanIndex(ToUtf8(Name), False);
  C.byte_size := Tensor.FByteSize;
  C.data := Tensor.FData;
  C.shape := Pointer(Tensor.FShape);
  C.rank := Length(Tensor.FShape);
  C.dtype := Ord(Tensor.FDataType);
  inlay_runner_set_input(FHandle, PAnsiChar(FLoans[Loan].Name), @C, @Error);
  if Error = nil then
    FLoans[Loan].Storage := Tensor.FStorage;
  InlayCheck(Error);
end;

procedure TInlayRunner.Prepare;
var
  Error: Pinlay_error;
begin
  inlay_runner_prepare(FHandle, @Error);
  InlayCheck(Error);
end;

procedure TInlayRunner.Run;
var
  Error: Pinlay_error;
begin
  inlay_runner_run(FHandle, @Error);
  InlayCheck(Error);
end;

function TInlayRunner.OutputView(const Name: string): TInlayTensor;
var
  C: inlay_tensor;
  Error: Pinlay_error;
begin
  inlay_runner_get_output(FHandle, PAnsiChar(ToUtf8(Name)), @C, @Error);
  InlayCheck(Error);
  Result := TInlayTensor.Wrap(TInlayDataType(C.dtype), CopyShape(C.shape, C.rank), C.data, C.byte_size);
end;

function TInlayRunner.GetOutput(const Name: string): TInlayTensor;
begin
  Result := OutputView(Name).Clone;
end;

procedure TInlayRunner.BindOutput(const Name: string; const Tensor: TInlayTensor);
var
  Loan: Integer;
  Error: Pinlay_error;
begin
  Loan := LoanIndex(ToUtf8(Name), True);
  inlay_runner_bind_output(FHandle, PAnsiChar(FLoans[Loan].Name), Tensor.Data, Tensor.ByteSize, @Error);
  if Error = nil then
    FLoans[Loan].Storage := Tensor.FStorage;
  InlayCheck(Error);
end;

procedure TInlayRunner.UnbindOutput(const Name: string);
begin
  BindOutput(Name, Default(TInlayTensor));
end;

procedure TInlayRunner.FeedBack(const OutputName, InputName: string);
var
  Error: Pinlay_error;
begin
  inlay_runner_feed_back(FHandle, PAnsiChar(ToUtf8(OutputName)), PAnsiChar(ToUtf8(InputName)), @Error);
  InlayCheck(Error);
end;

procedure TInlayRunner.EndFeedBack(const InputName: string);
var
  Error: Pinlay_error;
begin
  inlay_runner_feed_back(FHandle, nil, PAnsiChar(ToUtf8(InputName)), @Error);
  InlayCheck(Error);
end;

procedure TInlayRunner.Cancel;
begin
  inlay_runner_cancel(FHandle);
end;

procedure TInlayRunner.ClearCancel;
begin
  inlay_runner_clear_cancel(FHandle);
end;

procedure TInlayRunner.SetProfiling(Value: Boolean);
var
  Error: Pinlay_error;
begin
  inlay_runner_set_profiling(FHandle, Ord(Value), @Error);
  InlayCheck(Error);
  FProfiling := Value;
end;

function TInlayRunner.GetStepCount: Integer;
begin
  Result := inlay_runner_step_count(FHandle);
end;

function TInlayRunner.GetStep(Index: Integer): TInlayStepInfo;
var
  Info: inlay_step_info;
  Error: Pinlay_error;
begin
  Info := Default(inlay_step_info);
  Info.struct_size := SizeOf(Info);
  inlay_runner_get_step(FHandle, ToIndex(Index), @Info, @Error);
  InlayCheck(Error);
  Result.Name := FromUtf8(Info.name);
  Result.OpType := FromUtf8(Info.op_type);
  Result.Detail := FromUtf8(Info.detail);
  Result.Calls := Info.calls;
  Result.Nanoseconds := Info.nanoseconds;
  Result.Flops := Info.flops;
  Result.Bytes := Info.bytes;
end;

end.
