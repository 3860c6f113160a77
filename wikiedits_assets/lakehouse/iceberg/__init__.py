"""The parts of Iceberg that PyIceberg lacks, or does otherwise than we need."""
