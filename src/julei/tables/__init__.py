"""Tables: read them, tell their columns apart, prepare them and write them."""
