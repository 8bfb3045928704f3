package harness

// DeviceCount is the detail of a device that says how many its driver lists, other than software.
const DeviceCount = "device count"

// DeviceErrors is the case that reads the counts of errors of a node's devices, before and after a run.
const DeviceErrors = "Node/errors"
