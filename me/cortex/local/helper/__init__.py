"""The process that holds llama.cpp, which can abort. Nothing outside it imports this package."""
