# Finds Berth through pkg-config.
BERTH_COMPILE := $(shell pkg-config --variable=berth_compile berth)
BERTH_FLAGS := $(shell pkg-config --cflags --libs berth)

all: scale-c scale-cpp

%.o %.h: %.berth
	$(BERTH_COMPILE) $< -o $*.o --header $*.h --depfile $*.d
-include kernels.d

scale-c: main.c kernels.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(BERTH_FLAGS) -o $@

scale-cpp: main.cpp kernels.o
	$(CXX) -std=c++23 $(CXXFLAGS) $(LDFLAGS) $^ $(BERTH_FLAGS) -o $@

# A folder that runs on a machine without Berth, or this compiler's C++ runtime.
BERTH_LIBDIR := $(shell pkg-config --variable=libdir berth)
app: main.c kernels.o
	mkdir -p app/lib/berth
	$(CC) $(CFLAGS) $^ -l:libstdc++.a -lgcc -Wl,--as-needed $(BERTH_FLAGS) -Wl,-rpath,'$$ORIGIN/lib' -o app/scale
	cp -L $(BERTH_LIBDIR)/libberth.so.0 app/lib
	cp -R $(BERTH_LIBDIR)/berth/berth-helper $(BERTH_LIBDIR)/berth/plugins app/lib/berth

.PHONY: all app
