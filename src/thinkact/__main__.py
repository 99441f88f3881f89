from thinkact.cli import main

main()
