package dev.partitiond.oracle;

import java.util.Arrays;

/** A list of row indexes that boxes nothing. */
final class RowList {
  int[] indexes = new int[16];
  int size;

  void add(int row) {
    if (size == indexes.length) {
      indexes = Arrays.copyOf(indexes, 2 * size);
    }
    indexes[size++] = row;
  }
}
