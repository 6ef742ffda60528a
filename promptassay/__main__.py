from promptassay.cli import main

main()
