// Pairwise forces with a cut-off: divisions, square roots and divergent branches in an unrolled loop.
#define FORCES(NAME, REAL, REAL4)                                                                        \
  kernel void NAME(global const REAL4* restrict bodies, global REAL4* restrict forces, int n, REAL reach) { \
    int self = get_global_id(0);                                                                         \
    REAL4 me = bodies[self], force = 0;                                                                  \
    for (int first = 0; first < n; first += 16) {                                                        \
      _Pragma("unroll") for (int i = 0; i < 16; ++i) {                                                   \
        REAL4 other = bodies[first + i], d = other - me;                                                 \
        REAL squared = d.x * d.x + d.y * d.y + d.z * d.z;                                                \
        if (first + i == self || squared > reach)                                                        \
          continue;                                                                                      \
        REAL inverse = 1 / squared, sixth = inverse * inverse * inverse;                                 \
        REAL charge = me.w * other.w / sqrt(squared);                                                    \
        force.xyz += d.xyz * ((12 * sixth - 6) * sixth + charge) * inverse;                              \
        force.w += (sixth - 1) * sixth + charge;                                                         \
      }                                                                                                  \
    }                                                                                                    \
    forces[self] = force;                                                                                \
  }

FORCES(forces_f32, float, float4)
FORCES(forces_f64, double, double4)
