from chengwen.cli import main

main()
