"""The fix is for the message that was seen, and for where it was seen."""

import pytest

from tfgpu_verify.causes import CAUSES
from tfgpu_verify.explain import advice
from tfgpu_verify.explain.messages import RULES

from . import logs
from .logs import CASES, FAULTS, explain, raised

WINDOWS = 'File "C:\\Users\\ann\\env\\Lib\\site-packages\\tensorflow\\__init__.py"\n'
WSL = "Linux desk 6.6.87.2-microsoft-standard-WSL2\n"
NO_LIBCUDA = logs.new("E", "failed call to cuInit: UNKNOWN ERROR (303)")
NUMPY_2_6 = "AttributeError: 'builtin_function_or_method' object has no attribute '_tf_api_names'"
NO_CUDNN = "OSError: libcudnn.so.9: cannot open shared object file\n"
GSP_XID = logs.kernel("Xid (PCI:0000:3b:00): 119, pid=77, Timeout")
NCCL_OF_THE_EXTRA = 'nvidia-nccl-cu12==2.21.5; extra == "and-cuda"'
EXTRA_UNRESOLVED = (
    f"  tensorflow[and-cuda] 2.18.0 depends on {NCCL_OF_THE_EXTRA}\nERROR: ResolutionImpossible\n"
)


@pytest.mark.parametrize(
    ("log", "said", "unsaid"),
    [
        (raised("AttributeError: _ARRAY_API not found"), "'numpy<2'", "pip check"),
        (raised(NUMPY_2_6), "'numpy<2.6'", "pip check"),
        (raised(f"{NUMPY_2_6} and no __dict__ for setting new attributes"), "'numpy<2.6'", "pip check"),
        (raised("TypeError: Descriptors cannot be created directly."), "'protobuf<3.21'", "pip check"),
        ("ERROR: No matching distribution found for tensorflow", "64-bit Python", "pip check"),
        (raised("ModuleNotFoundError: No module named 'distutils'"), "setuptools", "pip check"),
        (FAULTS["keras-version-mismatch"][0], "2.16 or later", "tf-keras"),
        (FAULTS["keras-version-mismatch"][1], "TF_USE_LEGACY_KERAS=1", "2.16 or later"),
        (FAULTS["cuda-init-failed"][0], "modprobe -r nvidia-uvm; sudo modprobe nvidia-uvm", "dkms"),
        (FAULTS["cuda-init-failed"][1], "dkms autoinstall", "modprobe -r"),
        (logs.new("E", "Failed setting context: CUDA_ERROR_NOT_INITIALIZED"), "spawn", "modprobe"),
        ("TF version: 2.19.1\n" + logs.SKIPPED, "'tensorflow[and-cuda]==2.19.1'", "install.sh"),
        ("$ pip install 'tensorflow[and-cuda]'\n" + logs.SKIPPED, "does not find", "pip install"),
        ("TF version: 2.10.1\n" + logs.SKIPPED, "plan --tensorflow 2.10.1", "and-cuda"),
        (logs.unloadable("libcudart.so.11.0"), "LD_LIBRARY_PATH", "and-cuda"),
        ("/opt/tfgpu/venv/bin/python\n" + logs.SKIPPED, "install.sh", "does not find"),
        ('File "/a/site-packages/torch/__init__.py"\n' + NO_CUDNN, "PyTorch brings", "and-cuda"),
        ('File "/a/site-packages/jax/__init__.py"\n' + NO_CUDNN, "jax[cuda12]", "and-cuda"),
        (logs.unloadable("cudnn64_8.dll"), "on PATH", "install.sh"),
        (WINDOWS + NO_LIBCUDA, "driver for Windows", "install.sh"),
        (WINDOWS + "Num GPUs Available: 0\n", "WSL2", "conda"),
        (WSL + WINDOWS + logs.SMI_FAILED, "takes the driver from Windows", "modprobe"),
        (NO_LIBCUDA, "no NVIDIA GPU this is harmless", "playbook"),
        ("$ docker run trainer\n" + NO_LIBCUDA, "never in the image", "modprobe"),
        ("Error: unresolvable CDI devices nvidia.com/gpu=all", "cdi generate", "Docker"),
        ("$ apptainer exec fit.sif python fit.py\n" + NO_LIBCUDA, "--nv", "--gpus"),
        ("governed by the NVIDIA Deep Learning Container License.\n" + NO_LIBCUDA, "--gpus all", "modprobe"),
        ("E: Unable to locate package nvidia-container-toolkit", "libnvidia-container", "cuDNN"),
        (logs.FETCHING + "curl: (22) The requested URL returned error: 404", "listing", "proxy"),
        ("File has unexpected size (10 != 12). Mirror sync in progress?", "few minutes", "proxy"),
        (WSL + "cuInit returned 500", "Docker Desktop", "wsl --update"),
        (logs.new("E", "failed call to cuInit: CUDA_ERROR_NOT_FOUND"), "Docker Desktop", "modprobe"),
        ("unable to configure the Docker daemon with file /etc/docker/daemon.json", "json.tool", "playbook"),
        (raised("AttributeError: module 'keras.ops' has no attribute 'a'"), "another package", "pip check"),
        (logs.NATIVE_WINDOWS + "GPU available: False\n", "wsl --install", "TF_CPP_VMODULE"),
        ("'nvidia-smi' is not recognized as an internal or external command,", "for Windows", "modprobe"),
        ("The term 'nvcc' is not recognized as the name of a cmdlet", "Visual Studio", "/usr/local"),
        (logs.created() + logs.NO_LIBCUDA_LINK, "Link libcuda.so", "install the driver"),
        (WSL + logs.NO_LIBCUDA_LINK, "/usr/lib/wsl/lib on LD_LIBRARY_PATH", "wsl --update"),
        (WSL + NO_LIBCUDA, "takes the driver from Windows", "modprobe"),
        ("ERROR: No matching distribution found for tensorflow-gpu==2.10.1", "64-bit Python", "and-cuda"),
        (f"ERROR: No matching distribution found for {NCCL_OF_THE_EXTRA}", "inside WSL2", "64-bit"),
        (WINDOWS + EXTRA_UNRESOLVED, "inside WSL2", "Loosen"),
        (WSL + WINDOWS + EXTRA_UNRESOLVED, "Loosen", "inside WSL2"),
        (raised("TypeError: Descriptors cannot be created directly."), "Upgrade the package", "pip check"),
        (logs.SHA_1, "debian13", "fingerprint"),
        (GSP_XID + "uncorrectable ECC error encountered", "replace the card", "NVreg_EnableGpuFirmware"),
        ('File "/a/site-packages/torch/__init__.py"\n' + logs.SMI_FAILED, "modprobe", "harmless"),
        ("clang: error: cannot find libdevice for sm_75", "--cuda-path", "XLA_FLAGS"),
        ("Error in fail: TF wheel shouldn't be built with CUDA dependencies.", "cuda_wheel", "headers"),
        ("nvidia-container-cli: error parsing device info", "Update nvidia-container-toolkit", "playbook"),
        ("Detected non-NVML platform: could not load NVML library", "containerd", "harmless"),
        (logs.SMI_FAILED, "dkms autoinstall", "playbook"),
        (GSP_XID, "NVreg_EnableGpuFirmware=0", "replace the card"),
        (GSP_XID + FAULTS["gpu-hardware-error"][0], "replace the card", "NVreg_EnableGpuFirmware"),
        ("LLVM ERROR: PTX version 8.5 does not support target 'sm_120'", "ptxas alone does not", "XLA_FLAGS"),
    ],
)
def test_the_fix_fits(log, said, unsaid):
    fix = explain(log).to_json()["findings"][0]["fix"]
    assert said in fix
    assert unsaid not in fix


@pytest.mark.parametrize("before", [WSL + WINDOWS, WINDOWS + "TF version: 2.10.1\n", ""])
def test_no_gpu_is_blamed_on_the_build_only_after_2_10_on_native_windows(before):
    assert explain(before + "Num GPUs Available: 0\n").cause == "placed-on-cpu"


@pytest.mark.parametrize(
    "log",
    [
        logs.NO_LIBCUDA_LINK,
        logs.NO_LIBCUDA_LINK.replace("libcuda.so", "libnvrtc.so"),
        *FAULTS["conda-sees-no-driver"],
        *FAULTS["tensorflow-gpu-removed"],
    ],
)
def test_one_error_gets_one_fix(log):
    assert len([finding for finding in explain(log).findings if not finding.follows]) == 1


def test_cudnn_on_windows_is_sent_for_its_zlib():
    (error,) = explain(
        "Could not locate zlibwapi.dll. Please make sure it is in your library path!"
    ).unrecognised
    assert "on PATH" in error.hint


def test_an_op_that_xla_lacks_is_sent_around_xla():
    log = raised("InvalidArgumentError: Detected unsupported operations when trying to compile graph step")
    assert "jit_compile=False" in explain(log).unrecognised[0].hint


def test_a_pod_that_waits_for_a_gpu_is_sent_to_the_device_plugin():
    assert "device plugin" in explain("2 Insufficient nvidia.com/gpu.").unrecognised[0].hint


def test_a_dead_notebook_is_sent_to_a_terminal():
    assert "as a script" in explain("The kernel appears to have died.").unrecognised[0].hint


def test_nobody_on_windows_is_sent_to_the_playbook():
    fixes = [finding.fix for _, log in CASES for finding in explain(WINDOWS + log).findings]
    assert len(fixes) >= len(CASES)
    assert [fix for fix in fixes if "playbook again" in fix] == []


def test_a_cause_that_tfgpu_named_keeps_the_playbooks_fix():
    assert explain("FAIL  cudnn-missing: it is\n").findings[0].fix == CAUSES["cudnn-missing"].fix


def test_no_fix_is_taken_for_a_fault():
    fixes = {rule.fix for rule in RULES if rule.fix}
    fixes |= {each.fix for each in (*advice._BY_SYSTEM, *advice._BY_SETTING)}
    assert [fix for fix in fixes if explain(fix).findings] == []
