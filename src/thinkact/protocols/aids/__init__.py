"""What only a small model is given. It goes by the tools' shapes, and knows no task or domain."""
