from pruning.cli import main

main(prog_name="earsight-lab")
