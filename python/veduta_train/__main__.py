from veduta_train.cli import main

main()
