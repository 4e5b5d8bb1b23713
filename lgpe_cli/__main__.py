from lgpe_cli.cli.main import main

main()
