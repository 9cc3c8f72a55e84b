"""The jobs that spicesn does, each from a design to stored figures."""
