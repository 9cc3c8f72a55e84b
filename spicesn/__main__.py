from spicesn.cli import main

main()
