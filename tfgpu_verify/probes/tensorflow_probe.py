"""Import the user's TensorFlow, see which GPUs it lists, and run the workloads on them."""

import os
import re
from typing import Any, List

from .recorder import Measurements, measure

PROOF = ("matmul", "training")
# In this order. Those that can abort the process come late.
ON_EACH_GPU = (*PROOF, "speed", "xla", "convolution", "keras")
ALL_REDUCE = "all-reduce"


def import_tensorflow() -> Measurements:
    os.environ.update(
        TF_FORCE_GPU_ALLOW_GROWTH="true",  # Or it takes nearly all of every GPU's memory.
        TF_CPP_MIN_LOG_LEVEL="0",  # Many causes show only in the log.
        KERAS_BACKEND="tensorflow",
        KERAS_HOME=os.getcwd(),  # Keras would write to the user's home.
    )
    # Auto-clustering would fuse the ops that are looked for, and the other allocators reserve memory.
    for name in ("TF_XLA_FLAGS", "TF_GPU_ALLOCATOR"):
        os.environ.pop(name, None)
    import tensorflow as tf

    return {"version": tf.__version__, "is_cuda_build": bool(tf.test.is_built_with_cuda())}


def physical_devices() -> Measurements:
    import tensorflow as tf

    experimental = getattr(getattr(tf, "config", None), "experimental", None)
    lister = getattr(experimental, "list_physical_devices", None)
    count = len(lister("GPU")) if lister else None
    with open("/proc/self/maps", errors="replace") as maps:
        mapped = sorted(set(re.findall(r" (/.*/lib(?:cu|nv)[^/\n]*\.so[.\d]*)$", maps.read(), re.MULTILINE)))
    return {"count": count, "mapped": mapped}


def logical_devices(shown: List[Measurements]) -> Measurements:
    from tensorflow.python.client import device_lib

    from .workloads.graphs import config

    devices = device_lib.list_local_devices(config())
    unmatched, gpus = list(shown), []
    # XLA_GPU is listed even when CUDA's libraries are missing.
    for device in (device for device in devices if device.device_type == "GPU"):
        # TensorFlow numbers the GPUs that it accepts afresh, so they are told apart by their bus.
        description = device.physical_device_desc.lower()
        known = next((gpu for gpu in unmatched if gpu["bus_id"] in description), None)
        if known:
            unmatched.remove(known)
            gpus.append({"device": device.name, "gpu": known["gpu"]})
    return {"gpus": gpus}


def _workload(name: str, target: Any) -> Measurements:
    from .workloads import keras_fit, kernels, proof, speed

    functions: Any = {
        "matmul": proof.matmul,
        "training": proof.training,
        "speed": speed.speed,
        "xla": kernels.xla,
        "convolution": kernels.convolution,
        "keras": keras_fit.keras,
        ALL_REDUCE: kernels.all_reduce,
    }
    measured: Measurements = functions[name](target)
    return measured


def _run_all(workloads: List[Any], listed: List[Measurements]) -> None:
    devices = {gpu["gpu"]: gpu["device"] for gpu in listed}
    for name, gpu in workloads:
        if name == ALL_REDUCE and len(devices) > 1:
            measure(name, _workload, name, list(devices.values()))
        elif gpu in devices:
            measured = measure(name, _workload, name, devices[gpu], gpu=gpu)
            if name in PROOF and not measured:  # What follows would fail too, or hang.
                del devices[gpu]


def main(request: Measurements) -> None:
    if not measure("import", import_tensorflow):
        return
    if request["no_gpu"]:
        measure("cpu-matmul", _workload, "matmul", "/device:CPU:0")
    elif request["gpus"] and measure("physical", physical_devices):
        # After a failed start, the next op can hang for good.
        listed = measure("logical", logical_devices, request["gpus"])
        _run_all(request["workloads"], listed["gpus"] if listed else [])
