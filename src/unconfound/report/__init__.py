"""Pages and figures. They only read results."""
