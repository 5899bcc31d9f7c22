compile:
	python setup.py --quiet build_ext --inplace
