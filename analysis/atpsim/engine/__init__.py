"""The C++ engine: the plan that it is given, its process and its answer."""
