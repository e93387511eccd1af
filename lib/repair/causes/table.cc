#include "lib/repair/causes/table.h"

#include "lib/repair/causes/checks.h"  // keep

namespace cushim {
namespace {

using enum FindingId;
using enum Stage;

// Compilers quote a name with ', ", ` or a curly quote of three bytes, which \W{1,3} matches.
constexpr Cause kCauses[] = {
    // Which toolkit.
    {kBadInstallPath, kConfigure,
     R"((?:^|[\s'"])(:/[^\s'"]*|/[^\s'":]*:/[^\s'"]*|)"
     R"(/[^\s'"]*/bin(?:/nvcc)?)/bin/nvcc\W.*(?:not found|No such|Not a dir)|)"
     R"((?:No such file or|Not a) directory: '(:/[^']*|/[^']*:[^']*|)"
     R"(/[^']*/bin(?:/nvcc)?)/bin/nvcc')",
     ExplainBadToolkitRoot, PredictBadToolkitRoot},
    {kToolkitMismatch, kConfigure,
     R"(detected CUDA version \((?:([\d.]+)\) mismatches|%s\) mismatches.*'([\d.]+)', '([\d.]+)')|)"
     R"(Installed CUDA version ([\d.]+) does not match the version torch was compiled with ([\d.]+)|)"
     R"(being compiled with a version of Cuda that does not match)",
     ExplainTorchToolkit},
    {kToolkitMismatch, kConfigure,
     R"((?i)(?:only supported on|requires(?: at least)?|needs) CUDA (\d+\.\d+)|)"
     R"(CUDA\w*: Found unsuitable version "[\d.]+", but required is at least "([\d.]+)|)"
     R"(\bCUDA (\d+(?:\.\d+)?) or (?:higher|later|newer|above) is required)",
     ExplainOldToolkit},
    {kToolkitMismatch, kCompile,
     R"(__cudaLaunch\W.*(?:passed|requires|not declared)|)"
     R"(CUDA compiler and CUDA toolkit headers are incompatible|)"
     R"(FindCUDA says CUDA version is|Found two conflicting CUDA|(/crt/\w+\.h|\.stub\.c|)"
     R"(/cuda_\w+\.hp?p?)[(:][\d:)]+ (?:fatal )?error)",
     ExplainForeignHeaders, PredictForeignHeaders},
    {kToolkitMismatch, kCompile,
     R"((?i:path to libdevice|libdevice directory not found)|)"
     R"(Unsupported \.version [\d.]+; current version|newer than toolkit|)"
     R"(nvlink \w+ +: Uncompress failed|(?:fatbinary|ptxas|)"
     R"(nvlink) fatal +: Unknown option '-|\b(?:cicc|cudafe\+\+|ptxas|)"
     R"(fatbinary): (?:command )?not found)",
     ExplainMixedTools, PredictMixedTools},
    {kToolkitMismatch, kConfigure, nullptr, ExplainDisagreement, PredictDisagreement},

    // The host compiler, and the system's headers.
    {kHostCompiler, kCompile,
     R"(unsupported (GNU|clang) version(?:! gcc versions later than (\d+)|)"
     R"(! clang version must be less than (\d+))?|)"
     R"(installed version of \S+ \([\d.]+\) is greater than the maximum required version by CUDA)",
     ExplainNewHostCompiler, PredictNewHostCompiler},
    {kGlibcTooNew, kCompile,
     R"(mathcalls\.h.*exception specification is incompatible|(?:bits/floatn\S*|)"
     R"(math-vector\.h|stdlib\.h|mathcalls\S*|wchar\.h)\(\d+\): error.*(?:_Float\d+|)"
     R"(__float128|__SV|__Float|__ieee128|machine mode))",
     ExplainGlibc},
    {kHostCompiler, kCompile,
     R"(std_function\.h.*parameter packs not expanded|intrin\.h\(\d+\): error|)"
     R"(attribute "__malloc__" does not take arguments|)"
     R"(/include/c\+\+/\S+\(\d+\): error: (?:identifier "_|type name is not allowed|)"
     R"(user-defined literal))",
     ExplainHostHeaders},
    {kHostCompiler, kCompile,
     R"(Failed to preprocess host compiler properties|(?:cannot execute|)"
     R"(error trying to exec) \W{1,3}(cc1plus))",
     ExplainNoHostCompiler},

    // What nvcc accepts.
    {kUnsupportedArchitecture, kCompile,
     R"((?i)Unsupported (?:cuda )?gpu architecture:? '?(?:compute|sm)_(\d+[af]?)|)"
     R"(Value '(?:compute|sm)_(\d+[af]?)' is not defined for option|)"
     R"(Unknown CUDA arch \((\d+\.\d[af]?)|Unknown CUDA Architecture Name (\d+\.\d[af]?))",
     ExplainRefusedArchitecture, PredictRefusedArchitecture},
    {kUnsupportedArchitecture, kCompile,
     R"(requires \.target sm_(\d+)|only supported for sm_(\d+) and up|)"
     R"(no instance of overloaded function .(atomicAdd).|identifier .(__h(?:fma|add|mul|)"
     R"(sub)2?|__dp4a|__nanosleep|__reduce_\w+_sync). is undefined)",
     ExplainLowArchitecture},
    {kUnsupportedArchitecture, kConfigure,
     R"(CUDA_ARCHITECTURES (?:is empty for target|must be non-empty|)"
     R"(is set to "native", but no)|arch_list\[-1\] \+= |)"
     R"(Unsupported gpu architecture '(?:compute|sm)_(?:native)?'|)"
     R"(Value 'native' is not defined)",
     ExplainNoArchitecture},
    {kLanguageStandard, kCompile,
     R"((?:CUB|Thrust|libcu\+\+|CCCL) requires (?:at least )?C\+\+ ?(\d\d)|)"
     R"(#error.*?(?:C\+\+ ?(\d\d) (?:or later|is required)|need C\+\+(\d\d)|)"
     R"(ISO C\+\+ 20(\d\d)))",
     ExplainOldStandard},
    {kLanguageStandard, kCompile,
     R"(Value '(?:c|gnu)\+\+(\w+)' is not defined for option 'std'|)"
     R"(requires the language dialect "CUDA(\d+))",
     ExplainRefusedStandard, PredictRefusedStandard},
    {kWrongOption, kCompile,
     R"(nvcc fatal +: (?:Unknown option '([^']+)'|)"
     R"('([sgz]|fast|f16c|fma|(?:avx|s?sse|arch=|tune=|cpu=)[^']*)': expected a number))",
     ExplainHostOption, PredictHostOption},
    {kWrongOption, kCompile, R"(nvcc fatal +: '([^']+)': expected a number)", ExplainNotANumber},
    {kWrongOption, kCompile,
     R"(A single input file is required for a non-link phase|Don't know what to do with '([^']*)'|)"
     R"(cc1plus: fatal error: (\S*): No such file)",
     ExplainStrayInput, PredictStrayInput},
    {kWrongOption, kCompile,
     R"((?:operand types are: (?:const )?|conversion function from "(?:const )?|)"
     R"(constructor exists to convert from "[^"]+" to ")(?:__half|half|(?:__)?nv_bfloat16)2?\b)",
     ExplainNoHalfOperators},
    {kWrongOption, kCompile,
     R"((?:unrecognized command.line option|unknown argument:|)"
     R"(unsupported option) \W{1,3}?(-gencode|--generate-code|-Xcompiler|--compiler-options|)"
     R"(-Xptxas|-Xcudafe|--expt-[\w-]+|--?use_fast_math|-rdc|-ccbin|-arch=sm_\w+)|)"
     R"(unrecogni[sz]ed debug output level \W{1,3}encode)",
     ExplainNvccOption},
    {kWrongOption, kLink, R"(Don't know what to do with '([^']+\.so[.\d]+)')",
     ExplainVersionedInput},

    // No nvcc. CMake also says this when nvcc refuses its test for one of the reasons above.
    {kNoNvcc, kConfigure,
     R"(No CMAKE_CUDA_COMPILER could be found|CMAKE_CUDA_COMPILER(?:-NOTFOUND|:$| not set)|)"
     R"((?i:(?:failed to|could not|couldn't|cannot|unable to) (?:find|locate) (?:\W?nvcc|)"
     R"(suitable CUDA compiler|CUDA(?:Toolkit)?(?: \(|:|$| toolkit)))|nvcc\W?(?::| was|)"
     R"( is)? (?i:(?:command )?not found|No such file)|(?:No such file or directory|)"
     R"(command not found): '?\S*nvcc\b|CUDA_HOME (?:environment variable is not set|)"
     R"(does not exist)|CUDA_TOOLKIT_ROOT_DIR not found|Specify CUDA_TOOLKIT_ROOT_DIR|)"
     R"(CUDA Toolkit not found|Unknown compiler\(s\): .*nvcc|)"
     R"(Failed to detect a default CUDA architecture)",
     ExplainNoNvcc, PredictNoNvcc},
    {kNoNvcc, kConfigure,
     R"(Failed to find a working CUDA architecture|working CUDA compiler: .* - broken|)"
     R"(Compiling the CUDA compiler identification source|)"
     R"(Failed to extract nvcc implicit link line|Compiler (?:\S+ )?\S*nvcc can ?not compile)",
     ExplainFailedTest},
    {kNoNvcc, kCompile, R"(error: cannot find CUDA installation)", ExplainClangsToolkit},
    {kMissingApi, kConfigure,
     R"((?i)(?:requires|needs)(?: at least)? (\w+) (?:>= ?|v|version )?(\d+(?:\.\d+)*)\b|)"
     R"(find (\w+): Found unsuitable version "[\d.]+", but required is at least "([\d.]+))",
     ExplainOldInstall},
    {kStaleCMakeCache, kConfigure,
     R"((?:ninja: error:|No rule to make target) \W{1,3}?(/[^']+\.(?:so[.\d]*|a|h))\W{1,3}, needed by)",
     ExplainVanishedFile},
    {kBuildIsolation, kConfigure, R"(No module named '?torch'?$)", ExplainIsolation},
    {kConfigureMissed, kConfigure,
     R"((?i)(?:could not|cannot|can't|unable to|)"
     R"(failed to) find (?:a package configuration file provided by "|library '|any |(?:a )?lib)?(\w+(?:\.h)?)|)"
     R"(\b(\w+)-NOTFOUND|^(\w+_LIBRARY|\w+_INCLUDE_DIRS?)(?: \(ADVANCED\))?$|(?:library|)"
     R"(dependency|has header|header) \W?([\w.]+)\W? (?:found: NO|: NO|not found)|)"
     R"(backend requires (\w+)|\b(\w+)(?: V[\d.]+ or greater| library)?(?: was| is)? not found)",
     ExplainMissedLibrary, PredictMissedLibrary},

    // Search paths and names.
    {kHarmfulIsystem, kCompile, R"(/c(?:stdlib|math):\d+:\d+: [^:]+: '?((?:stdlib|math)\.h))",
     ExplainSystemInclude},
    {kUnexpandedTilde, kCompile,
     R"(No such file or directory|file not found|cannot find -l|unable to find library)",
     ExplainTilde, PredictTilde},
    {kMissingHeader, kCompile,
     R"(error: '?(helper_(?:cuda|math|functions|string|timer)\.h|cutil\w*\.h|THC/\w+\.c?u?h|)"
     R"(Python\.h|torch/extension\.h|ATen/ATen\.h)(?:: |' file not found))",
     ExplainOutsideHeader},
    {kMissingHeader, kCompile,
     R"(error: '?((?:nv|npp|cupti|cufile|cuda|cooperative_groups/|math_constants)[\w/]*\.h))"
     R"((?:: No such|' file not found))",
     ExplainToolkitHeader},
    {kMissingApi, kConfigure,
     R"(Failed to find nvToolsExt|^CUDA::nvToolsExt$|target "CUDA::nvToolsExt" but)",
     ExplainOldNvtx},
    {kMissingLibrary, kConfigure, R"(^CUDA::(\w+)$|target "CUDA::(\w+)\W but)",
     ExplainMissingTarget},
    {kMissingApi, kCompile,
     R"(error.*\W(AT_CHECK|THCudaCheck|THCCeilDiv)\W{1,3} (?:was not declared|is undefined)|)"
     R"(error.*(DeprecatedTypeProperties)\W+to\W+c10::ScalarType)",
     ExplainOldTorchApi},
    {kMissingApi, kCompile,
     R"(\W((?:cu|CU|nccl|NCCL|nv|NV)\w+)\W{1,3} (?:was not declared|has not been declared|)"
     R"(is undefined|undeclared|does not name a type)|(?:undeclared identifier|)"
     R"(unknown type name|implicit declaration of function) \W{1,3}((?:cu|CU|nccl|NCCL|nv|)"
     R"(NV)\w+))",
     ExplainUndeclared},
    {kMissingApi, kCompile,
     R"(\b(cudaDeviceProp|cudaPointerAttributes|cub|thrust(?:::\w+)*|)"
     R"(nvinfer1::\w+)\W{1,4} has no member (?:named )?\W{1,3}(\w+)|)"
     R"((texture) is not a template)",
     ExplainRemovedMember},

    // Links.
    {kNoDeviceLink, kLink,
     R"(undefined (?:reference to|symbol:?) \W{0,3}__cudaRegisterLinkedBinary)",
     ExplainNoDeviceLink},
    {kNoDeviceLink, kCompile,
     R"(Unresolved extern function '(\w+)|requires separate compilation mode|)"
     R"((nvlink) error +: Undefined reference to '(\w+))",
     ExplainNoRelocatableCode},
    {kMissingLibrary, kLink,
     R"((\S*(?:compiler_compat/|-conda\w*-linux-gnu[-/](?:bin/)?)ld): )"
     R"((\S*lib(?:cu|nv|nccl|npp)\S*\.so[.\d]*): undefined reference to )"
     R"(\W{1,3}(?:.*@(?:GLIBC|CXXABI|GCC_)|dl[a-z]+\W|shm_|pthread_))",
     ExplainCondaLinker},
    {kLinkedAsC, kLink,
     R"(undefined (?:reference to(?: symbol)?|symbol:) \W{0,3}(__gxx_personality_v0|)"
     R"(__cxa_guard_\w+|operator (?:new|delete)|std::ios_base::Init))",
     ExplainLinkedAsC},
    {kMissingPic, kLink, R"((?:([^\s:]+): )?relocation R_\w+ .*recompile with -fPI[CE])",
     ExplainMissingPic},
    {kMissingLibrary, kLink,
     R"((?:cannot find|unable to find library) -l(cuda|cupti|cufile|nv[\w-]+|npp\w+)\b|)"
     R"(undefined (?:reference to|symbol:) \W{0,3}cu[A-Z]\w+(?:[^\w(]|$))",
     ExplainUnlinkable},
    {kWrongMachine, kLink,
     R"(([^\s:]*lib\w+\.so[.\d]*): (?:file format not recognized|file not recognized|)"
     R"(error adding symbols: [Ff]ile in wrong format|invalid ELF header|file too short|wrong ELF class)|)"
     R"(skipping incompatible (\S+) when searching)",
     ExplainUnusableFile},
    {kMissingLibrary, kLink, R"(lib(cuda)\.so\.1, needed by .* not found)", ExplainUnlinkable},
    {kOutOfMemory, kCompile,
     R"(Killed signal terminated program|internal compiler error: Killed|(?:died due to|)"
     R"(terminated with) signal 9|unable to execute command: Killed|^Killed$|\d+ Killed  |)"
     R"(virtual memory exhausted|out of memory allocating|LLVM ERROR: out of memory|)"
     R"(Catastrophic error: out of memory|\] (?:Error 137|Killed)$|\[code=137\])",
     ExplainKilled},

    // Loading and running.
    {kDriver, kLoad,
     R"((lib(?:cuda|nvidia-ml)\.so[.\d]*)(?:: cannot open shared| => not found)|)"
     R"(Found no NVIDIA driver|CUDA driver is a (stub) library)",
     ExplainNoDriver},
    {kDriver, kLoad,
     R"(CUDA driver version is insufficient|NVIDIA driver on your system is too old|)"
     R"(PTX was compiled with an unsupported toolchain|Driver/library version mismatch|)"
     R"(unsupported display driver / cuda driver combination)",
     ExplainOldDriver},
    {kTorchNotLoaded, kLoad, R"((lib(?:c10|torch)\w*\.so)(?:: cannot open shared| => not found))",
     ExplainTorchNotLoaded},
    {kNotFoundAtLoad, kLoad, R"((lib[\w+-]+\.so[.\d]*)(?:: cannot open shared| => not found))",
     ExplainUnloadable},
    {kCxxAbiMismatch, kLoad,
     R"(undefined symbol: (_ZN?K?(?:T[IV]N)?(?:3c10|2at|5torch|6caffe2)\w+)|)"
     R"(undefined reference to \W{1,3}((?:c10|at|torch)::[^']+))",
     ExplainTorchAbi},
    {kTorchMismatch, kLoad,
     R"(undefined symbol: (_ZN?K?(?:T[IV]N)?(?:3c10|2at|5torch|6caffe2)\w+))", ExplainTorchSymbol},
    {kMixedAtLoad, kLoad,
     R"(CUDNN_STATUS_(?:SUBLIBRARY_\w+|VERSION_MISMATCH)|)"
     R"(Could not load library libcudnn_\w+.*undefined symbol|)"
     R"(libcudnn_\S+: undefined (?:symbol|reference)|Unable to load any of \{libcudnn|)"
     R"(cuDNN version incompatibility|Cannot load symbol cudnn|)"
     R"(Loaded runtime CuDNN library: [\d.]+ but source was compiled)",
     ExplainMixedParts},
    {kWrongAtLoad, kLoad,
     R"(\.so[.\d]*: undefined symbol: (\w+)(?:, version (\S+))?|)"
     R"(symbol (\w+),? version (\S+) not defined in file|)"
     R"(symbol lookup error: .*undefined symbol: (\w+)(?:, version (\S+))?|)"
     R"(undefined reference to \W{1,3}(__nvJitLink\w+)@+(lib[\w.]+))",
     ExplainOldLibrary},
    {kWrongAtLoad, kLoad,
     R"((\S*libstdc\+\+\.so\.6): version \W{1,3}((?:GLIBCXX|CXXABI)_[\d.]+)\W{1,3} not found)",
     ExplainOldCxxLibrary},
    {kWrongAtLoad, kLoad, R"(version \W{1,3}GLIBC_([\d.]+)\W{1,3} not found)", ExplainOldCLibrary},
    {kUnsupportedArchitecture, kLoad,
     R"(no kernel image is available|CUDA capability sm_(\d+) is not compatible)",
     ExplainNoKernelImage},
};

}  // namespace

absl::Span<const Cause> Causes() { return kCauses; }

}  // namespace cushim
