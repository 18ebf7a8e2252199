# tuplekit. The README lists the targets.
VERSION := 0.3.1
TOOLS := splitlines colscan tuplecat tcompress

BUILD ?= build
CFLAGS ?= -O3 -g
PREFIX ?= /usr/local
# Optional libraries to do without, as in `make WITHOUT=isal` or `make WITHOUT=all`.
WITHOUT ?=
# `make SHARED=1` uses shared libraries only, as a distribution's package should.
SHARED ?=

# Each optional library: its header, its linker flags and those below it. The files lib/*/with/NAME.c are built if the
# header is found, and lib/*/without/NAME.c if not.
OPTIONAL := isal libdeflate zstd lz4 snappy brotli pcre2 xxhash
isal.header := isa-l/igzip_lib.h
isal.flags := -lisal
libdeflate.header := libdeflate.h
libdeflate.flags := -ldeflate
zstd.header := zstd.h
zstd.flags := -lzstd
lz4.header := lz4frame.h xxhash.h
lz4.flags := -llz4
snappy.header := snappy-c.h
snappy.flags := -lsnappy
snappy.below := -lstdc++
brotli.header := brotli/decode.h
brotli.flags := -lbrotlidec
brotli.below := -lbrotlicommon
xxhash.header := xxhash.h
pcre2.header := pcre2.h
pcre2.flags := -lpcre2-8

# These come from their archives where they have them. Loading libraries is much of a small job's time, and these
# add the fewest bytes for what they save.
ARCHIVED := -lsnappy -lbrotlidec -ldeflate -lbz2
archives = $(foreach flag,$(1),$(shell $(CC) -print-file-name=$(flag:-l%=lib%.a)))
lacks_archive = $(filter-out /%,$(call archives,$(1)))
linked = $(if $(STATIC),$(1) $(2),$(if $(or $(SHARED),$(filter-out $(ARCHIVED),$(1)),$(call lacks_archive,$(1) $(2))),$(1),\
	$(call archives,$(1) $(2))))
has_header = $(shell $(CC) $(CPPFLAGS) -DPCRE2_CODE_UNIT_WIDTH=8 -E $(1:%=-include %) -x c /dev/null >/dev/null 2>&1 && echo yes)
WANTED := $(if $(filter all,$(WITHOUT)),,$(filter-out $(WITHOUT),$(OPTIONAL)))
# `make static` sets this, and then does without the libraries that have no archive.
ifdef STATIC
WANTED := $(foreach name,$(WANTED),$(if $(call lacks_archive,$($(name).flags)),,$(name)))
endif
FOUND := $(foreach name,$(WANTED),$(if $(call has_header,$($(name).header)),$(name)))
MISSING := $(filter-out $(FOUND),$(OPTIONAL))

PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -Ilib -Icmd -DTUPLEKIT_VERSION='"$(VERSION)"' \
	-DTUPLEKIT_LIBRARIES='"$(strip zlib bzip2 lzma $(FOUND))"'
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Only debuggers unwind the stack, and -g gives them tables that can be stripped.
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) -pthread -fno-strict-aliasing -ffp-contract=off -fno-plt -ffunction-sections \
	-fdata-sections -fno-asynchronous-unwind-tables $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) -Wl,--gc-sections -Wl,--as-needed $(if $(STATIC),-static) $(LDFLAGS)
LIBRARIES := $(foreach name,$(FOUND),$(call linked,$($(name).flags),$($(name).below))) \
	-lz $(call linked,-lbz2) -llzma -static-libgcc -lm $(LDLIBS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(foreach folder,$(1),$(folder)/*.c \
	$(FOUND:%=$(folder)/with/%.c) $(MISSING:%=$(folder)/without/%.c))))
ARCHIVES := $(BUILD)/libcommon.a $(BUILD)/libparquet.a $(BUILD)/libcore.a
PROGRAMS := $(TOOLS:%=$(BUILD)/bin/%)
UNIT_TESTS := $(patsubst test/unit/%.c,$(BUILD)/test/%,$(wildcard test/unit/*_test.c))

.PHONY: all static install uninstall dist deb deps demo test test-interop test-portable test-asan test-tsan test-arm \
	test-install test-long fuzz fuzzers bench bench-splits lint format clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

# After `deps`, the rest runs in a make of its own, which looks for the libraries afresh.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
LATER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
deps:
	@test/deps.sh
	$(if $(LATER_GOALS),@$(MAKE) --no-print-directory $(LATER_GOALS))
$(LATER_GOALS): deps
	@:
else

all: $(PROGRAMS)

$(PROGRAMS): $(BUILD)/bin/%: $$(call objects,cmd/%) $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/test/%: $(BUILD)/obj/test/unit/%.o $(BUILD)/obj/test/unit/check.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/bench/%: $(BUILD)/obj/test/bench/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBRARIES)

# The programs again, with calls that test/faults/inject.c can make fail, and as fuzzers.
$(BUILD)/faulty/%: $$(call objects,cmd/%) $(call objects,test/faults) $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $(foreach name,malloc calloc realloc read pread write rename,-Wl,--wrap=$(name)) -o $@ $^ $(LIBRARIES)

$(BUILD)/fuzzers/%: $$(call objects,cmd/%) $(call objects,test/fuzz) $(ARCHIVES)
	@mkdir -p $(@D)
	objcopy --redefine-sym main=tool_main $(filter %/main.o,$^) $@.o
	$(LINK) -fsanitize=fuzzer -o $@ $@.o $(filter-out %/main.o,$^) $(LIBRARIES)

$(BUILD)/libcore.a: $(call objects,lib/base lib/codec lib/line lib/tuple)
$(BUILD)/libparquet.a: $(call objects,lib/parquet)
$(BUILD)/libcommon.a: $(call objects,cmd/common)
$(ARCHIVES):
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# Changes only when the flags or the libraries found do, and then everything is built again.
$(BUILD)/flags: FORCE | $(BUILD)
	$(file >$@.new,$(COMPILE) $(LINK) $(LIBRARIES))
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD):
	@mkdir -p $@

static:
	$(MAKE) BUILD=$(BUILD)/static STATIC=1 SHARED= all

# Each installed file, as SOURCE:PLACE under PREFIX.
INSTALLED := $(join $(PROGRAMS),$(TOOLS:%=:bin/%)) \
	$(foreach page,$(wildcard man/*),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	$(TOOLS:%=completions/tuplekit.bash:share/bash-completion/completions/%) \
	$(TOOLS:%=completions/tuplekit.fish:share/fish/vendor_completions.d/%.fish) \
	completions/tuplekit.zsh:share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_tuplekit \
	cmd/spark/tuplekit_spark.py:share/tuplekit/tuplekit_spark.py \
	README.md:share/doc/tuplekit/README.md CHANGELOG.md:share/doc/tuplekit/CHANGELOG.md

install: all
	@set -e; for each in $(INSTALLED); do \
		case $$each in *:bin/*) mode=755 ;; *) mode=644 ;; esac; \
		install -D -m $$mode "$${each%:*}" "$(DESTDIR)$(PREFIX)/$${each#*:}"; \
	done

uninstall:
	@set -e; for each in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$${each#*:}"; done
	@rmdir "$(DESTDIR)$(PREFIX)/share/tuplekit" "$(DESTDIR)$(PREFIX)/share/doc/tuplekit" 2>/dev/null || true

dist: | $(BUILD)
	tar -czf $(BUILD)/tuplekit-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --transform 's,^,tuplekit-$(VERSION)/,S' \
		Makefile README.md CHANGELOG.md .ci .clang-format .clang-tidy cmd completions lib man test

deb:
	rm -rf $(BUILD)/deb/root
	$(MAKE) BUILD=$(BUILD)/deb SHARED=1 PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/root install
	.ci/deb $(BUILD)/deb/root $(VERSION) $(BUILD)

ON_PATH = PATH="$(abspath $(BUILD))/bin:$(abspath $(BUILD))/bench:$$PATH"

demo: all $(BUILD)/bench/generate
	@$(ON_PATH) test/demo.sh $(BUILD)/demo

test: all $(UNIT_TESTS) $(BUILD)/bench/generate $(TOOLS:%=$(BUILD)/faulty/%)
	@BUILD="$(abspath $(BUILD))" test/run.sh $(TESTS)

test-portable:
	TUPLEKIT_CPU=portable $(MAKE) test

SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fasynchronous-unwind-tables
test-asan:
	SANITIZED=1 $(MAKE) BUILD=$(BUILD)/asan CFLAGS='$(SANITIZERS)' test

test-tsan:
	SANITIZED=1 $(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread' test

test-arm:
	test/deps.sh gcc-aarch64-linux-gnu qemu-user libc6-dev:arm64 zlib1g-dev:arm64 libbz2-dev:arm64 liblzma-dev:arm64
	SANITIZED=1 EMULATOR=qemu-aarch64 $(MAKE) BUILD=$(BUILD)/arm CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CFLAGS='-O2 -Werror' WITHOUT=all STATIC=1 test

test-long:
	ROTATE_ROUNDS=1000 SWEEP_STEP=1 $(MAKE) test TESTS='state.bats faults.bats'

test-install: dist deb $(BUILD)/bench/generate
	@BUILD="$(abspath $(BUILD))" test/install.sh $(VERSION)

bench: all $(BUILD)/bench/generate
	@$(ON_PATH) test/bench/run.sh $(BUILD)/bench/data

bench-splits: static $(BUILD)/bench/generate
	@$(subst /bin:,/static/bin:,$(ON_PATH)) test/bench/splits.sh $(BUILD)/bench/data/splits

FUZZ_SECONDS ?= 600
fuzzers: $(addprefix $(BUILD)/fuzzers/,splitlines colscan tcompress)
fuzz: all $(BUILD)/bench/generate
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' fuzzers
	@$(ON_PATH) test/fuzz/run.sh $(BUILD)/fuzz/fuzzers $(FUZZ_SECONDS) $(FUZZ_TARGETS)

test-interop: all static $(BUILD)/bench/generate
	@BUILD="$(abspath $(BUILD))" test/interop.sh

C_FILES = $(shell find cmd lib test -name '*.[ch]')

format:
	clang-format -i $(C_FILES)

lint:
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(PROJECT_FLAGS) \
		-fno-caret-diagnostics
	shellcheck -x .ci/* completions/*.bash $(shell find test -name '*.sh' -o -name '*.bash' -o -name '*.bats')
	cd man && mandoc -T lint * 2>&1 | awk '!/referenced manual not found|mandoc.db/ { print; failed = 1 } END { exit failed }'

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
endif
