# `sam build` runs this. Its own Python builder ships no bytecode, which doubles each function's start-up.
build-CoreLayer:
	python3.13 -m pip install --quiet --no-compile --no-deps --requirement requirements.txt \
		--platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 --target "$(ARTIFACTS_DIR)/python"
	cp -R tieout "$(ARTIFACTS_DIR)/python/"
	python3.13 -m compileall -q -f -j 0 --invalidation-mode unchecked-hash "$(ARTIFACTS_DIR)/python"
