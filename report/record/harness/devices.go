package harness

// DeviceCount is the detail of a device that says how many its driver lists, other than software.
const DeviceCount = "device count"
