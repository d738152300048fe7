// Debian's rocPRIM 5.3 knows RDNA only up to gfx1031, and takes later processors for GCN.
#pragma once

#if defined(__GFX11__) || defined(__GFX12__)
#define __gfx1031__ 1
#endif
