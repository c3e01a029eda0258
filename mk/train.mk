# `make train [AWFY=DIR]` profiles the corpus, trains the built-in branch model again, and prints
# its miss rates on the held-out packages. See docs/predictor.md.

MODEL := predictor/branches.model
CORPUS := $(BUILD)/corpus
# The drivers and what they share are no part of any package. charsets.lua is a generated table,
# and bit.lua loads text under its own name.
NOT_LEARNT := '*/bench/corpus/*' '*/bench/libraries/*' '*/bench/support/*' \
              '*/ustring/charsets.lua' '*/http/bit.lua'
TRAIN = LC_ALL=C; $(BUILD)/tvm train $(addprefix --exclude=,$(NOT_LEARNT))

.PHONY: corpus train cross-validate bench-predictor
corpus:
	@$(INSTALL_PACKAGES) build libraries
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@scripts/corpus.sh $(BUILD)/tvm $(CORPUS) $(AWFY_LUA)

train: corpus
	@$(TRAIN) -o $(MODEL) --test=$(CORPUS)/test $(if $(AWFY_LUA),--test=$(CORPUS)/awfy) $(CORPUS)/train/*
	@$(MAKE) $(SUBMAKE_FLAGS) all

# For trying features and settings, after `make corpus`. It never sees the held-out packages.
cross-validate: all
	@$(TRAIN) -o $(CORPUS)/trial.model $(CORPUS)/train/*

bench-predictor: all
	@$(INSTALL_PACKAGES) libraries
	@scripts/prediction_cost.sh $(BUILD)/tvm

$(BUILD)/predictor/model.o: $(MODEL)
