/* Stands in for libnvidia-ml.so.1, with one GPU of capability MAJOR.MINOR. */
int nvmlInit_v2(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { return 0; }
int nvmlDeviceGetName(void *device, char *name, unsigned size) { return 0; }
int nvmlDeviceGetCudaComputeCapability(void *device, int *major, int *minor) {
  *major = MAJOR, *minor = MINOR;
  return 0;
}
