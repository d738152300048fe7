// Image filters: narrow loads, clamped addresses and a sorting network.
static int pixel(global const uchar* image, int x, int y, int width, int height) {
  return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

kernel void median5(global const uchar* restrict in, global uchar* restrict out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1), window[25];
#pragma unroll
  for (int i = 0; i < 25; ++i)
    window[i] = pixel(in, x + i % 5 - 2, y + i / 5 - 2, width, height);
#pragma unroll
  for (int pass = 0; pass < 25; ++pass) {
#pragma unroll
    for (int i = pass % 2; i < 24; i += 2) {
      int low = min(window[i], window[i + 1]);
      window[i + 1] = max(window[i], window[i + 1]);
      window[i] = low;
    }
  }
  out[y * width + x] = window[12];
}

kernel void bilateral7(global const uchar* restrict in, global uchar* restrict out, int width, int height, float scale) {
  int x = get_global_id(0), y = get_global_id(1);
  float centre = pixel(in, x, y, width, height), sum = 0, total = 0;
#pragma unroll
  for (int i = 0; i < 49; ++i) {
    int dx = i % 7 - 3, dy = i / 7 - 3;
    float value = pixel(in, x + dx, y + dy, width, height);
    float weight = native_exp2(scale * (value - centre) * (value - centre) - 0.1f * (dx * dx + dy * dy));
    sum += weight * value;
    total += weight;
  }
  out[y * width + x] = convert_uchar_sat_rte(sum / total);
}
