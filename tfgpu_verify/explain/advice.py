"""The fix for a cause in someone's log. The catalogue's is for a host that the playbook manages."""

from __future__ import annotations

from typing import NamedTuple

from ..causes import CAUSES
from .setting import Setting
from .specifics import Facts


class _Advice(NamedTuple):
    setting: Setting
    causes: tuple[str, ...]
    fix: str


_LIBRARIES = ("cuda-library-missing", "cudnn-missing")
_COMPILER = ("ptxas-missing", "libdevice-missing")
_CUDA_PARTS = (*_LIBRARIES, *_COMPILER, "cudnn-version-mismatch", "ptxas-incompatible")
_DRIVER = ("driver-not-loaded", "driver-library-missing", "driver-too-old", "driver-version-mismatch")
_CUDA_START = ("no-gpu", "cuda-init-failed", "nvml-failed")
_USE_WSL = "For the GPU, run `wsl --install`, and inside WSL2 `pip install 'tensorflow[and-cuda]'`."
_WHEELS_COMPILER = "$(python -c 'import nvidia.cuda_nvcc as m; print(m.__path__[0])')"
_WSL_DRIVER = (
    "WSL takes the driver from Windows: update it there, then run `wsl --update` and `wsl --shutdown`. Inside "
    "WSL, remove any Linux driver (`dpkg -l '*nvidia*'`), and check with /usr/lib/wsl/lib/nvidia-smi."
)
_MATCH_THE_DRIVER = "Move to a newer driver, or to a build for the CUDA that `nvidia-smi` shows."
_START_THE_DRIVER = (
    "If it is installed, run `sudo modprobe nvidia` and read `sudo dmesg | grep NVRM`. After a kernel update that may "
    "find no module: install Ubuntu's `linux-modules-nvidia` package for this kernel, or its headers and then run "
    "`sudo dkms autoinstall`. Start a container with `--gpus all`."
)
_HARMLESS_WITHOUT_GPU = "On a machine with no NVIDIA GPU this is harmless, and TensorFlow uses the CPU."

# These go before a message's own fix, which is for Linux.
_BY_SYSTEM = (
    _Advice(
        Setting.WINDOWS, ("cpu-only-build",), f"{_USE_WSL} Or stay on `tensorflow<2.11`, with CUDA 11.2."
    ),
    _Advice(
        Setting.WINDOWS,
        _CUDA_PARTS,
        "Install the CUDA and cuDNN that the program was built for, and put their `bin` directories first on PATH. "
        "TensorFlow 2.5 to 2.10 want CUDA 11.2 and cuDNN 8.1, and later releases use a GPU only inside WSL2.",
    ),
    _Advice(
        Setting.WINDOWS,
        (*_DRIVER, *_CUDA_START),
        f"Install NVIDIA's current driver for Windows, and restart. {_HARMLESS_WITHOUT_GPU}",
    ),
    _Advice(
        Setting.WINDOWS,
        ("toolkit-broken", "gcc-unsupported"),
        "Install the CUDA toolkit and a Visual Studio that it accepts, and build from its Native Tools prompt.",
    ),
    _Advice(
        Setting.WINDOWS,
        ("tensorflow-missing",),
        "Activate the environment that has it, or run `python -m pip install tensorflow` with this Python.",
    ),
    _Advice(
        Setting.WSL,
        ("driver-not-loaded", "driver-too-old", "driver-version-mismatch", "no-gpu", "nvml-failed"),
        _WSL_DRIVER,
    ),
)
# The first that fits is given.
_BY_SETTING = (
    _Advice(Setting.WSL, ("cuda-init-failed", "driver-library-missing"), _WSL_DRIVER),
    _Advice(
        Setting.PYTORCH,
        (*_CUDA_PARTS, "compute-capability-unsupported"),
        "PyTorch brings its own CUDA and cuDNN: reinstall it in a fresh environment, from the build for a CUDA that "
        "suits the GPU (`torch.cuda.get_arch_list()` shows what a build has), with LD_LIBRARY_PATH unset.",
    ),
    _Advice(
        Setting.JAX,
        (*_CUDA_PARTS, "compute-capability-unsupported"),
        "Run `pip install --upgrade 'jax[cuda12]'`, which brings the CUDA and cuDNN that JAX needs, and unset "
        "LD_LIBRARY_PATH, which goes before them.",
    ),
    _Advice(Setting.PYTORCH, ("driver-too-old",), _MATCH_THE_DRIVER),
    _Advice(Setting.JAX, ("driver-too-old",), _MATCH_THE_DRIVER),
    _Advice(
        Setting.APPTAINER,
        ("driver-not-loaded", "driver-library-missing", "no-gpu"),
        "Check that `nvidia-smi` works where the job runs: on a cluster, ask the scheduler for a GPU (Slurm's "
        "`--gres=gpu:1`). Then start the container with `--nv`.",
    ),
    _Advice(
        Setting.CONTAINER,
        ("driver-not-loaded", "driver-library-missing", "no-gpu"),
        "Check that `nvidia-smi` works on the host, and install the driver there, never in the image. Then start "
        "the container with `--gpus all` (Docker) or `--device nvidia.com/gpu=all` (Podman).",
    ),
    _Advice(
        Setting.PYTORCH,
        ("driver-library-missing", "driver-not-loaded"),
        f"Install NVIDIA's driver, or have the program use the CPU. {_START_THE_DRIVER}",
    ),
    _Advice(
        Setting.TENSORFLOW | Setting.BEFORE_CUDA_EXTRA,
        (*_LIBRARIES, *_COMPILER),
        "Install the CUDA and cuDNN that `tfgpu-verify plan --tensorflow {version}` names, with their libraries on "
        "LD_LIBRARY_PATH and XLA_FLAGS=--xla_gpu_cuda_data_dir at the toolkit. Or move to a current TensorFlow.",
    ),
    _Advice(
        Setting.TENSORFLOW | Setting.CUDA_EXTRA,
        _LIBRARIES,
        "NVIDIA's wheels are installed, and TensorFlow does not find one, as happens with 2.16.1 and 2.21.0. "
        "`tfgpu-verify --python PATH` gives the command that links it for that environment.",
    ),
    _Advice(
        Setting.CUDA_EXTRA,
        (*_COMPILER, "ptxas-incompatible"),
        f"Point XLA at the wheels' compiler: `export XLA_FLAGS=--xla_gpu_cuda_data_dir={_WHEELS_COMPILER}`.",
    ),
    _Advice(
        Setting.TENSORFLOW,
        (*_LIBRARIES, *_COMPILER),
        "With pip's TensorFlow, `pip install 'tensorflow[and-cuda]=={version}'` supplies it from 2.15 on, and "
        "`tfgpu-verify plan --tensorflow {version}` names what an older one needs. With conda's build or your own, "
        "add it from where the build came. If it is there already, run `tfgpu-verify --python PATH`.",
    ),
    _Advice(
        Setting.ANY,
        _LIBRARIES,
        "Install that library in the major version that its name gives, and put its directory on LD_LIBRARY_PATH. "
        "For pip's TensorFlow, the extra `and-cuda` brings them all.",
    ),
    _Advice(
        Setting.ANY,
        _COMPILER,
        "Install CUDA's nvcc package, and set XLA_FLAGS=--xla_gpu_cuda_data_dir to the directory that holds `nvvm`.",
    ),
    _Advice(
        Setting.ANY,
        ("cudnn-version-mismatch",),
        "Install the cuDNN that the build needs ({cudnn}; with pip it is `nvidia-cudnn-cu12` or `-cu11`), take other "
        "copies off LD_LIBRARY_PATH, and keep PyTorch, which pins its own, in another environment.",
    ),
    _Advice(
        Setting.ANY,
        ("ptxas-incompatible",),
        "Set XLA_FLAGS=--xla_gpu_cuda_data_dir to a CUDA whose ptxas suits the GPU; it goes before the one on PATH.",
    ),
    _Advice(
        Setting.ANY,
        ("driver-library-missing", "driver-not-loaded"),
        f"{_HARMLESS_WITHOUT_GPU} With one, install the driver (./install.sh does). {_START_THE_DRIVER}",
    ),
    _Advice(
        Setting.ANY,
        ("no-gpu",),
        f"{_HARMLESS_WITHOUT_GPU} If `lspci -d 10de:` lists one, `tfgpu-verify` says why CUDA does not. A cluster's "
        "job sees only the GPUs that it asked for, and a program may set CUDA_VISIBLE_DEVICES itself.",
    ),
    _Advice(
        Setting.ANY,
        ("tensorflow-missing",),
        "Activate the environment that has it, or run `python -m pip install 'tensorflow[and-cuda]'` with this Python.",
    ),
    _Advice(
        Setting.ANY, ("disk-full",), "Free space on the disk that `df -h` shows full. pip unpacks in TMPDIR."
    ),
    _Advice(
        Setting.ANY,
        ("dkms-build-failed",),
        "Read the first error in /var/lib/dkms/nvidia*/*/build/make.log. Usually the kernel is newer than the driver "
        "knows: install a newer driver, or boot the earlier kernel. Then run `sudo dpkg --configure -a`.",
    ),
    _Advice(
        Setting.ANY,
        ("apt-package-conflict",),
        "Run `apt policy PACKAGE` on the dependency that apt names. If both NVIDIA's and the distribution's sources "
        "offer it, keep the driver to one of them. `apt-mark showhold` lists holds.",
    ),
    _Advice(
        Setting.ANY,
        ("apt-repository-key",),
        "Install the current key of the source that the error names, or remove that source, and run `sudo apt update`.",
    ),
    _Advice(
        Setting.ANY,
        ("open-module-required",),
        "Install the driver's `-open` packages (with the playbook, tfgpu_driver_flavor=open), and reboot.",
    ),
    _Advice(
        Setting.ANY,
        ("proprietary-module-required",),
        "Install the driver's packages without `-open` (with the playbook, tfgpu_driver_flavor=proprietary), of "
        "branch 580 or earlier, and reboot.",
    ),
    _Advice(
        Setting.ANY,
        ("nouveau-active",),
        "Put `blacklist nouveau` in a file in /etc/modprobe.d, run `sudo update-initramfs -u`, and reboot. "
        "./install.sh does the first two.",
    ),
    _Advice(
        Setting.ANY,
        ("gcc-unsupported",),
        "Install a g++ that this CUDA accepts, and name it with nvcc's `-ccbin` or CMake's CUDAHOSTCXX.",
    ),
    _Advice(
        Setting.ANY,
        ("toolkit-broken",),
        "Install `cuda-toolkit-X-Y`, and put /usr/local/cuda/bin on PATH. TensorFlow's wheels do not need it.",
    ),
)


def _first(advice: tuple[_Advice, ...], cause: str, setting: Setting) -> str | None:
    return next((each.fix for each in advice if cause in each.causes and each.setting in setting), None)


def fix_for(cause: str, own_fix: str | None, setting: Setting, facts: Facts) -> str:
    """`own_fix` is that of the clearest message."""
    if exact := _first(_BY_SYSTEM, cause, setting) or own_fix:
        return exact
    fix = _first(_BY_SETTING, cause, setting)
    if not fix or Setting.OUR_VENV in setting:
        return CAUSES[cause].fix
    return fix.format(
        version=facts.get("tensorflow", "VERSION"), cudnn=facts.get("cudnn_wanted", "see the log")
    )
