// There is no such file, as there is no such library here. This one hides a CUDA toolkit on the system's include path.
#include <only_on_cuda/cudnn.h>
