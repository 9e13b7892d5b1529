"""The driver's numbered errors, and which of them blame the GPU."""

# Most other Xids are an application's fault, or carry no blame.
FATAL = {
    48: "a double-bit ECC error",
    62: "a halt of its microcontroller",
    64: "a failure to retire bad memory",
    74: "an NVLink error",
    79: "that it has fallen off the bus",
    95: "an uncontained memory error",
    119: "a timeout of its GSP",
    120: "an error of its GSP",
    140: "an unrecovered ECC error",
    143: "an error while starting",
}
WORRYING = {
    63: "retired memory",
    92: "many single-bit ECC errors",
    94: "a contained memory error",
    **dict.fromkeys(range(144, 151), "an NVLink error"),
}
OFF_THE_BUS = 79
OF_THE_GSP = (119, 120)
# In a vGPU's guest, whose driver the host does not accept.
GUEST_DRIVER_MISMATCH = 78
# Says that what the GPU needs has changed, as in: from 0x0 (None) to 0x1 (GPU Reset Required).
RECOVERY_ACTION = 154
ASKS_FOR_RESET = r"\) to 0x\w{1,8} \([^)]{0,20}(?:Reset|Reboot)"
HAS_RECOVERED = r"\) to 0x0 \(None\)"
