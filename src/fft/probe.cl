// Every word of a large local array is written by one work-item and read by another.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void probe(global uint* sums) {
  local uint words[WORDS];
  for (uint i = get_local_id(0); i < WORDS; i += ITEMS) words[i] = i * 7 + get_group_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (uint i = get_local_id(0); i < WORDS; i += ITEMS) sum += words[WORDS - 1 - i];
  sums[get_global_id(0)] = sum;
}
