"""Logs for the tests, composed from the programs' message formats with invented values, and model-labelled."""

import io

from tfgpu_verify.explain.decoding import utf8_chunks
from tfgpu_verify.explain.diagnosis import diagnose
from tfgpu_verify.explain.scan import scan


def explain(log):
    return diagnose(scan(utf8_chunks(io.BytesIO(log.encode() if isinstance(log, str) else log))))


def old(level, message):
    return f"2021-03-04 05:06:07.123456: {level} tensorflow/core/common_runtime/gpu/gpu_device.cc:81] {message}\n"


def new(level, message):
    return f"{level}0000 00:00:1741064767.123456    4242 gpu_device.cc:81] {message}\n"


def kernel(*lines):
    return "".join(f"[  812.{index:06}] NVRM: {line}\n" for index, line in enumerate(lines))


def raised(error):
    return f'Traceback (most recent call last):\n  File "fit.py", line 9, in <module>\n    run()\n{error}\n'


def unloadable(name):
    error = f"{name}: cannot open shared object file: No such file or directory"
    return old("W", f"Could not load dynamic library '{name}'; dlerror: {error}")


def created(megabytes=13775, name="Tesla T4", capability="7.5"):
    device = f"device: 0, name: {name}, pci bus id: 0000:3b:00.0, compute capability: {capability}"
    return new("I", f"Created device {device_name('GPU')} with {megabytes} MB memory:  -> {device}")


def device_name(kind, index=0):
    return f"/job:localhost/replica:0/task:0/device:{kind}:{index}"


def executing(op, kind):
    return old("I", f"Executing op {op} in device {device_name(kind)}")


STEP = "118/469 [======>.......] - 3s 7ms/step - loss: 0.4121 - accuracy: 0.8812\n"
NO_DEVICE = old("E", "failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected")
SMI_FAILED = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n"
LOADED = kernel("loading NVIDIA UNIX x86_64 Kernel Module  570.86.15  Thu Jan 23 2025")
SKIPPED = old("W", "Cannot dlopen some GPU libraries.\nSkipping registering GPU devices...")
CUBLAS_FAILED = old("E", "failed to create cublas handle: CUBLAS_STATUS_NOT_INITIALIZED")
JIT_FAILED = raised("tensorflow.python.framework.errors_impl.UnknownError: JIT compilation failed. [Op:Exp]")
PINNED = (
    "InvalidArgumentError: Cannot assign a device for operation w: {{node w}} was explicitly assigned to "
    f"/device:GPU:0 but available devices are [ {device_name('CPU')} ]."
)
NO_LIBDEVICE = old("W", "Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice.")
FETCHING = "Fetching https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/a.deb\n"
RELYING = "\nRelying on driver to perform ptx compilation."
MISMATCH = NO_DEVICE + old(
    "E", "kernel version 470.57.2 does not match DSO version 470.82.0 -- cannot find devices"
)
VERSIONS_DIFFER = old("I", "libcuda reported version is: 570.86.15") + old(
    "I", "kernel reported version is: 535.54.3"
)
BAD_BUILD = "Error! Bad return status for module build on kernel: 6.8.0\nConsult /var/lib/dkms/{}/1.2/build/make.log\n"
NOISE = (
    "WARNING: All log messages before absl::InitializeLog() is called are written to STDERR\n"
    + new("E", "Unable to register cuDNN factory: one has already been registered")
    + old("I", "oneDNN custom operations are on.")
    + old("W", "The TensorFlow library wasn't compiled to use SSE4.2 instructions, but these are available")
    + unloadable("libnvinfer.so.7")
    + old("I", "successful NUMA node read from SysFS had negative value (-1)")
    + "'+ptx85' is not a recognized feature for this target (ignoring feature)\n"
)

UNLICENSED = "    License Status        : Unlicensed (Restricted)\n"
NO_KERNELS = new(
    "W", "TensorFlow was not built with CUDA kernel binaries compatible with compute capability 12.0."
)
SHA_1 = (
    "Sub-process /usr/bin/sqv returned an error code (1): SHA1 is not considered secure since 2026-02-01\n"
)
NOT_BUILT = "ERROR: Build did NOT complete successfully\n"

NATIVE_WINDOWS = (
    "WARNING:tensorflow:TensorFlow GPU support is not available on native Windows for TensorFlow >= 2.11.\n"
)
NO_LIBCUDA_LINK = (
    "Could not load library libcudnn_cnn_infer.so.8. Error: libcuda.so: cannot open shared object file\n"
)

FAULTS = {
    "no-gpu": [NO_DEVICE, kernel("No NVIDIA graphics adapter found!"), "No devices were found\n"],
    "gpu-hidden": [
        NO_DEVICE + old("I", 'env: CUDA_VISIBLE_DEVICES="3"'),
        "$ CUDA_VISIBLE_DEVICES=-1 python fit.py\n" + NO_DEVICE,
        NO_DEVICE + old("I", "kernel version seems to match DSO: 470.82.0"),
        kernel("GPU 0000:3b:00.0 is already bound to vfio-pci.", "The NVIDIA probe routine was not called for 1"),
    ],
    "gpu-busy": [
        raised("InternalError: Status: all CUDA-capable devices are busy or unavailable"),
        old("F", "Check failed: CUDA_SUCCESS == cuCtxSetCurrent(ctx) (0 vs. 216)"),
    ],
    "gpu-fell-off-bus": [
        kernel("Xid (PCI:0000:3b:00): 79, pid=0") + NO_DEVICE,
        "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error\n",
    ],
    "gpu-hardware-error": [kernel("Xid (PCI:0000:3b:00): 48, pid=77, An uncorrectable double bit error")],
    "gpu-out-of-memory": [
        old("E", "failed to allocate 2.1G from device: CUDA_ERROR_OUT_OF_MEMORY: out of memory") + CUBLAS_FAILED,
        created(41) + CUBLAS_FAILED,
        "totalMemory: 7.92GiB freeMemory: 61.25MiB\n" + CUBLAS_FAILED,
        old("E", "failed to allocate 2.1G from device: CUDA_ERROR_OUT_OF_MEMORY") + STEP + CUBLAS_FAILED,
        raised("ResourceExhaustedError: Out of memory while trying to allocate 9000000000 bytes."),
        old("E", "Could not create cudnn handle: CUDNN_STATUS_NOT_INITIALIZED")
        + old("E", "Memory usage: 3145728 bytes free, 8589934592 bytes total.")
        + old("E", "Possibly insufficient driver version: 570.86.15"),
    ],
    "host-out-of-memory": [
        raised(f"OOM when allocating tensor on {device_name('CPU')} by allocator cpu"),
        "g++: fatal error: Killed signal terminated program cc1plus\n",
    ],
    "gpu-unsupported-by-driver": [
        kernel("The NVIDIA GPU 0000:3b:00.0 (PCI ID: 10de:2b85)", "installed in this system is not supported by the")
        + SMI_FAILED
    ],
    "driver-not-loaded": [
        SMI_FAILED,
        "modprobe: FATAL: Module nvidia not found in directory /lib/modules/6.8.0-45-generic\n",
        NO_DEVICE + old("I", "kernel driver does not appear to be running on this host (a)"),
    ],
    "driver-library-missing": [
        raised("ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"),
        new("E", "failed call to cuInit: UNKNOWN ERROR (34)"),
        NO_LIBCUDA_LINK,
    ],
    "driver-version-mismatch": [
        MISMATCH,
        new("E", "failed call to cuInit: UNKNOWN ERROR (804)"),
        NO_DEVICE + VERSIONS_DIFFER,
        "a:1:1 [0] init.cc:9 NCCL WARN Cuda failure 803\nRuntimeError: NCCL error: unhandled cuda error\n",
    ],
    "driver-too-old": [
        raised("InternalError: CUDA driver version is insufficient for CUDA runtime version"),
        new("W", "'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_UNSUPPORTED_PTX_VERSION'")
        + raised("InternalError: 'cuLaunchKernel(function, gridX)' failed with 'CUDA_ERROR_INVALID_HANDLE'"),
    ],
    "virtual-memory-unsupported": [
        raised("RuntimeError: INTERNAL: Device 0 does not support CUDA Virtual Memory Management (VMM).")
    ],
    "reboot-required": ["ERROR: An NVIDIA kernel module 'nvidia-drm' appears to already be loaded in your kernel.\n"],
    "nouveau-active": [kernel("GPU 0000:3b:00.0 is already bound to nouveau.", "No NVIDIA GPU found.")],
    "secure-boot-rejected": [
        SMI_FAILED + "modprobe: ERROR: could not insert 'nvidia': Required key not available\n",
        "[    3.100000] Loading of unsigned module is rejected\n" + SMI_FAILED,
        "insmod: ERROR: could not insert module nvidia.ko: Operation not permitted\n",
    ],
    "dkms-build-failed": [
        BAD_BUILD.format("zfs") + BAD_BUILD.format("nvidia"),
        "Error! Bad return status for module build on kernel: 6.8.0-45-generic (x86_64)\n" + SMI_FAILED,
        "/var/lib/dkms/nvidia/470.82/build/nvidia/nv-mmap.c:324:9: error: assignment of read-only member\n",
        "DKMS make.log for nvidia-550.120\n/bin/sh: 1: gcc-12: not found\nmake: *** [Makefile:82: modules] Error 2\n",
        "Errors were encountered while processing:\n nvidia-dkms-570\n nvidia-driver-570\n",
        "Building DKMS module: nvidia-580.65... FAILED!\n",
        "Error! Bad return status for module build\n| GPU  Name  Persistence-M | Bus-Id  Disp.A |\n",
    ],
    "kernel-headers-missing": [
        "Error! Your kernel headers for kernel 6.8.0-45-generic cannot be found.\n"
        "Error! One or more modules failed to install during autoinstall.\n",
        "E: Unable to locate package linux-headers-6.1.0-9-amd64\n",
    ],
    "open-module-required": [
        LOADED
        + kernel("installed in this system requires use of the NVIDIA open kernel modules.")
        + kernel("GPU 0000:3b:00.0: RmInitAdapter failed! (0x22:0x56:884)")
        + "No devices were found\n"
    ],
    "proprietary-module-required": [kernel("installed in this system is not supported by open", "nvidia.ko because")],
    "fabric-manager-down": ["cudaGetDeviceCount returned 802\n-> system not yet initialized\n"],
    "cuda-init-failed": [
        old("E", "failed call to cuInit: CUDA_ERROR_UNKNOWN"),
        "modprobe: FATAL: Module nvidia-uvm not found in directory /lib/modules/6.8.0\n",
        "UserWarning: CUDA initialization: CUDA unknown error - this may be due to a bad set-up\nFalse\n",
        "RuntimeError: jaxlib/cuda/versions_helpers.cc:12: operation cuInit(0) failed: CUDA_ERROR_UNKNOWN\n",
        "cudaSetDevice err: 999\n",
        "cuInit returned 500\n",
        "cudaGetDeviceCount returned 3\n",
    ],
    "gpu-init-failed": [kernel("GPU 0000:3b:00.0: RmInitAdapter failed! (0x26:0x56:1463)") + "No devices were found\n"],
    "vgpu-driver-required": [
        kernel("Xid (PCI:0002:00:00): 78, pid=1", "GPU 0002:00:00.0: RmInitAdapter failed! (0x22:0x56:762)"),
        "Xid 78: Guest driver is incompatible with host driver\nNo devices were found\n",
    ],
    "vgpu-unlicensed": [
        raised("InternalError: all CUDA-capable devices are busy or unavailable") + UNLICENSED,
        "Mar  4 05:06:07 vm-1 nvidia-gridd[812]: Failed to acquire license from dls.example (Info: NVIDIA RTX)\n",
    ],
    "wsl-gpu-unavailable": [
        "Failed to initialize NVML: GPU access blocked by the operating system\n",
        "nvidia-container-cli: initialization error: WSL environment detected but no adapters were found\n",
    ],
    "cdi-spec-stale": ["Error: crun: cannot stat `/usr/lib/libcuda.so.550.120`: No such file or directory\n"],
    "conda-sees-no-driver": ["LibMambaUnsatisfiableError: problems:\n  - nothing provides __cuda needed by a-1.0\n"],
    "libstdcxx-too-old": [raised("ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found")],
    "keras-version-mismatch": [
        raised("ValueError: Unrecognized keyword arguments: ['batch_shape']"),
        raised("ModuleNotFoundError: No module named 'keras.engine'"),
        raised("AttributeError: module 'keras.backend' has no attribute 'get_session'"),
    ],
    "tensorflow-gpu-removed": [
        'Exception:\nThe "tensorflow-gpu" package has been removed!\n',
        "ERROR: No matching distribution found for tensorflow-gpu==2.15.0\n",
    ],
    "all-reduce-failed": [
        raised("InternalError: NCCL: unhandled system error"),
        "NCCL WARN Error while creating shared memory segment /dev/shm/a: No space left on device\n",
    ],
    "device-access-denied": ["Failed to initialize NVML: Insufficient Permissions\n"],
    "nvml-failed": ["Failed to initialize NVML: Unknown Error\n"],
    "container-engine-unusable": [
        "Failed to start docker.service: Unit docker.service not found.\n",
        "ERRO[0001] unable to load config for runtime docker: unexpected EOF\n",
    ],
    "gpu-not-in-container": ["nvidia-container-cli: ldcache error: open failed: /sbin/ldconfig.real\n"],
    "container-toolkit-missing": ['docker: could not select device driver "" with capabilities: [[gpu]].\n'],
    "cuda-library-missing": [
        raised("ImportError: libcublas.so.9.0: cannot open shared object file: No such file or directory"),
        NOISE + SKIPPED + raised(PINNED),
        unloadable("cudart64_110.dll"),
        raised("RuntimeError: Unable to load cuSOLVER. Is it installed?"),
        raised("RuntimeError: Library libcublas.so.12 is not found or cannot be loaded"),
        SKIPPED + old("I", "Created TensorFlow device (/device:XLA_GPU:0 with 17 MB memory)"),
    ],
    "cudnn-missing": [
        NOISE + unloadable("libcudnn.so.8") + SKIPPED,
        "I tensorflow/stream_executor/dso_loader.cc:126] Couldn't open CUDA library libcudnn.so.5. LD_LIBRARY_PATH:\n",
        "Could not find any cudnn.h, cudnn_version.h matching version '8' in any subdirectory:\n",
    ],
    "cudnn-version-mismatch": [
        old("E", "Loaded runtime CuDNN library: 7102 (compatibility version 7100) but source was compiled with 7004")
        + raised("UnknownError: Failed to get convolution algorithm."),
    ],
    "gcc-unsupported": [
        "host_config.h:119:2: error: #error -- unsupported GNU version! gcc versions later than 5 are not supported!\n"
        "FAILED: Build did NOT complete successfully\n",
        '/usr/include/c++/14/type_traits(529): error: identifier "__is_array" is undefined\n',
    ],
    "toolkit-broken": ["/bin/sh: 1: nvcc: not found\n"],
    "ptxas-missing": [
        raised("UnavailableError: No PTX compilation provider is available."),
        old("W", "Couldn't invoke ptxas --version") + JIT_FAILED,
        raised("NotFoundError: ./bin/ptxas not found"),
    ],
    "ptxas-incompatible": [
        "ptxas fatal   : Unsupported .version 8.3; current version is '7.8'\n",
        "ptxas /tmp/a.ptx, line 6; error   : PTX .version 7.0 does not support .target sm_86\n",
    ],
    "libdevice-missing": [NO_LIBDEVICE + JIT_FAILED],
    "compute-capability-unsupported": [
        old("I", "Ignoring a device with Cuda compute capability 3.0. The minimum required Cuda capability is 3.5.")
        + raised(PINNED),
        NO_KERNELS + "CUDA_ERROR_INVALID_HANDLE\n",
        NO_KERNELS + raised("tensorflow.python.framework.errors_impl.InternalError: it broke [Op:Cast]"),
        "nvcc fatal   : Unsupported gpu architecture 'compute_89'\n",
        "LLVM ERROR: PTX version 8.5 does not support target 'sm_100'. Minimum required PTX version is 8.6.\n",
        created(capability="12.0") + new("W", "'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'"),
    ],
    "tensorflow-missing": [
        raised("ModuleNotFoundError: No module named 'tensorflow'"),
        raised("ImportError: No module named tensorflow") + "ann@node-1:~$ ",
    ],
    "cpu-only-build": [
        raised(f"{PINNED} The requested device appears to be a GPU, but CUDA is not enabled."),
        "C:\\Users\\ann> python a.py\nTensorFlow version: 2.18.0\nNum GPUs Available:  0\n",
        "Built with CUDA: False\nNum GPUs Available:  0\n",
        NATIVE_WINDOWS,
    ],
    "cpu-lacks-avx": [
        "Illegal instruction (core dumped)\n",
        "trainer exited with code 132\n",
        old("F", "The TensorFlow library was compiled to use AVX instructions, but these aren't available"),
    ],
    "python-dependency-mismatch": [
        unloadable("libcudart.so.11.0") + raised("TypeError: Descriptors cannot not be created directly."),
        "ERROR: No matching distribution found for tensorflow==2.12\n",
        "tensorflow 2.15.1 requires wrapt<1.15, but you have wrapt 2.0 which is incompatible.\n"
        + raised("ImportError: cannot import name 'a' from 'wrapt'"),
        raised("ImportError: DLL load failed while importing _pywrap_tensorflow_internal: Modul nicht gefunden"),
        raised("AttributeError: module 'tensorflow' has no attribute 'placeholder'"),
        raised("    from google.protobuf.internal import builder\nImportError: cannot import name 'builder'"),
    ],
    "placed-on-cpu": [
        created() + executing("_EagerConst", "GPU") + executing("MatMul", "CPU"),
        "Device mapping: no known devices.\n",
        ">>> tf.config.list_physical_devices('GPU')\n[]\n",
        "Num GPUs Available:  0\n",
    ],
    "explicit-placement-failed": [created() + raised(PINNED)],
    "disk-full": ["cc1: No space left on device\nError! Bad return status for module build on kernel: 6.8.0\n"],
    "apt-repository-key": [
        "W: GPG error: http://a.example InRelease: the public key is not available: NO_PUBKEY A4B469963BF863CC\n"
        "E: Unable to locate package cuda-toolkit-12-5\n"
    ],
    "apt-package-conflict": ["The following packages have unmet dependencies:\n cuda : Depends: cuda-12-5\n"],
    "apt-locked": ["E: Could not get lock /var/lib/dpkg/lock - open (11: Resource temporarily unavailable)\n"],
    "dpkg-interrupted": ["E: dpkg was interrupted, you must manually run 'dpkg --configure -a'\n"],
    "stack-unavailable": ["E: Unable to locate package libcudnn8\n"],
    "download-failed": ["E: Failed to fetch http://a.example/dkms.deb  404  Not Found\n"],
    "build-out-of-memory": [
        "gcc: fatal error: Killed signal terminated program cc1plus\n" + NOT_BUILT,
        "clang: error: unable to execute command: Killed\n" + NOT_BUILT,
        "The build ended with status 137 (killed)\n",
    ],
    "bazel-version-mismatch": ["Please upgrade your bazel installation to version 0.24.1 or higher\n"],
    "build-configure-failed": ["Cuda Configuration Error: Invalid compute capability: 9\n" + NOT_BUILT],
    "build-failed": ["ops.cc:12:3: error: 'uint8_t' does not name a type\n" + NOT_BUILT],
}  # fmt: skip
CASES = [(cause, log) for cause, logs in FAULTS.items() for log in logs]

HEALTHY = {
    "compiled by the driver": NO_KERNELS + created(capability="12.0") + STEP,
    "licence came": UNLICENSED + "nvidia-gridd: License acquired successfully.\n",
    "key accepted for now": "Warning: Policy will reject signature within a year\nAudit: " + SHA_1,
    "module package installed": "Unpacking nvidia-dkms-570 (570.86.15-0ubuntu1) ...\nSetting up nvidia-dkms-570\n",
    "code that catches": "try:\n    import keras\nexcept ImportError:\n    keras = None\n",
    "statuses that are fine": "cuInit: CUDA_SUCCESS\nCUDNN_STATUS_SUCCESS\nCUDA error: no error\n",
    "noise": NOISE + created() + STEP,
    "libcudart found after all": old("I", "Could not find cuda drivers on your machine") + created(),
    "slower algorithm": old(
        "W",
        "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.1GiB with freed_by_count=0. "
        "The caller indicates that this is not a failure",
    ),
    "asked again for less": old("E", "failed to allocate 7.9G from device: CUDA_ERROR_OUT_OF_MEMORY") + STEP,
    "driver compiles instead": old("W", "INTERNAL: Failed to launch ptxas" + RELYING) + STEP,
    "old ptxas passed over": old(
        "W", "ptxas fatal : Value 'sm_86' is not defined for option 'gpu-name'\n" + RELYING
    ),
    "libdevice never needed": NO_LIBDEVICE + STEP,
    "no profiler": created() + unloadable("libcupti.so.11.2"),
    "input on the CPU": executing("TensorSliceDataset", "CPU") + executing("MatMul", "GPU"),
    "benchmark on both": executing("MatMul", "CPU") + executing("MatMul", "GPU"),
    "nouveau gave way": kernel("The NVIDIA probe routine was not called for 1 device(s).") + LOADED,
    "another module refused": LOADED + "modprobe: could not insert 'vboxdrv': Key was rejected by service\n",
    "unsigned and loaded": "[ 3.1] nvidia: module verification failed: required key missing - tainting kernel\n",
    "lock came free": "Waiting for cache lock: Could not get lock /var/lib/dpkg/lock\nBuilding dependency tree...\n",
    "metrics named error": "Error: 0.031\nmean_absolute_error: 0.5\nNum GPUs Available: 1\nsigillum\n",
    "code, not output": "has_gpu = len(tf.config.list_physical_devices('GPU')) > 0\nvisible gpu devices: 0, 1\n",
    "no switch to manage": "Nothing to do [NV_WARN_NOTHING_TO_DO]\nFailed to start NVIDIA fabric manager service.\n",
    "GPU counted": old("I", "Could not find cuda drivers on your machine") + "Num GPUs Available:  2\n",
    "apt in a chroot": "E: Can not write log (Is /dev/pts mounted?) - posix_openpt (19: No such device)\n",
    "forward compatibility": VERSIONS_DIFFER + created(),
    "only another module refused": "modprobe: could not insert 'zfs': Key was rejected by service\n",
    "cuDNN installed since": unloadable("libcudnn.so.8") + created() + old("I", "Loaded cuDNN version 8600"),
    "one line an epoch": old("E", "CUDA_ERROR_OUT_OF_MEMORY")
    + "469/469 - 3s - loss: 0.41 - accuracy: 0.88\n",
    "trained despite ptxas": old("E", "ptxas 12.3.103 has a bug that we think can affect XLA.") + STEP,
    "no bus in a chroot": "Failed to connect to bus: No such file or directory\n",
    "clean exit": "Process finished with exit code 0\nResult = PASS\n",
    "no fan sensor": "|ERR!   41C    P0    30W / 250W |\n",
    "DKMS built it": " * dkms: autoinstall for kernel 6.8.0-40-generic\n   ...done.\n",
    "NVIDIA's file fetched": FETCHING + "HTTP request sent, awaiting response... 200 OK\n",
    "a comment on code": "n = len(tf.config.list_physical_devices('GPU'))  # 0 on a laptop\n",
    "CUDA started": "cuInit returned 0\n1 device\nINFO[0000] Wrote updated config\nNOT_FOUND: 0\n",
    "one GPU added": old("I", "Adding visible gpu devices: 0"),
    "ignored task": '[ERROR]: Task failed\nfatal: [a]: FAILED! => {"rc": 1}\n...ignoring\n',
}
