// Each lane leaves the loop in its own time.
kernel void mandelbrot(global int* steps, int width, int height, int limit) {
  int column = get_group_id(0) * get_local_size(0) + get_local_id(0);
  int row = get_group_id(1) * get_local_size(1) + get_local_id(1);
  float2 c = (float2)(3.0f * column / width - 2.0f, 2.0f * row / height - 1.0f);
  float2 z = 0;
  int step = 0;
  for (; step < limit && z.x * z.x + z.y * z.y <= 4.0f; ++step)
    z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
  steps[row * width + column] = step;
}
